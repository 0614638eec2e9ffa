"""Tags and filters for the app's pages."""

from datetime import date, datetime, timedelta

from django import template
from django.middleware.csrf import get_token
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from contentbot.bot.outbox import markup
from tenants.billing.money import dollars
from tenants.models import Connection, Tenant

register = template.Library()
for shared in (dollars, markup.clip, markup.local, markup.profile_url):
    register.filter(shared)

_NEAR_DAYS = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("web/icons.svg"), name)


@register.simple_tag(takes_context=True)
def guard(context: template.RequestContext) -> SafeString:
    """What every form that changes something carries: its CSRF token, and whose page it was on."""
    fields = '<input type="hidden" name="csrfmiddlewaretoken" value="{}"><input type="hidden" name="chat" value="{}">'
    return format_html(fields, get_token(context.request), getattr(context.request, "chat_id", ""))


@register.filter
def web_link(address: str) -> str:
    """An outside address, if it is safe to link to."""
    return address if str(address).lower().startswith(("https://", "http://")) else ""


@register.filter
def city(tenant: Tenant) -> str:
    """Their time zone, as people say it."""
    return (
        tenant.timezone if tenant.timezone.startswith("Etc/") else tenant.timezone.rpartition("/")[2].replace("_", " ")
    )


@register.simple_tag
def short_name(account: Connection, among: list[Connection]) -> str:
    """Its network, unless it takes its handle to tell it from the others."""
    is_only_one = [each for each in among if each.network_name == account.network_name] == [account]
    return account.network_name if is_only_one else f"{account.network_name} @{markup.clip(account.handle, 30)}"


@register.filter
def age(moment: datetime) -> str:
    minutes = (timezone.now() - moment) // timedelta(minutes=1)
    if minutes < 1:
        return "just now"
    if minutes < 24 * 60:
        return f"{minutes} min ago" if minutes < 60 else f"{minutes // 60} h ago"
    return markup.local(moment).partition(",")[0]


@register.filter
def day_name(day: date) -> str:
    return _NEAR_DAYS.get((day - timezone.localdate()).days, f"{day:%a} {day.day} {day:%b}")


@register.filter
def paragraphs(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]
