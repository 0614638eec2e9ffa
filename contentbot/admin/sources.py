"""Adding watched sources for a user. The view holds no transaction, because each source is looked up first."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse

from contentbot.admin.columns import list_url
from contentbot.admin.filters import users_called
from contentbot.admin.permissions import require
from contentbot.admin.stopped import still_stopped
from publishing.schedule.pricing import held_back
from tenants.billing.money import dollars
from tenants.clients.errors import ServiceError
from tenants.context import open_context
from tenants.errors import InvalidInput
from tenants.keys.encryption import CannotDecrypt
from tenants.models import Tenant
from twitter.models import Offer, Source
from twitter.polling.catching_up import catch_up_price
from twitter.sources.feeds.address_keys import without_path
from twitter.watchlist.offers import handles_in, price_of
from twitter.watchlist.watching import Watched, accept_offer, watch

# The browser is waiting, perhaps behind a proxy that gives up after a minute.
_SECONDS = 50


class SourcesForm(forms.Form):
    user = forms.CharField(max_length=130, help_text="A chat id, a name or an @handle.")
    sources = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 5, "class": "vLargeTextField"}),
        help_text="Whatever /watch takes: sites, feeds, repositories and accounts. X bills each new @handle’s look-up.",
    )
    catch_up = forms.BooleanField(required=False)
    offer = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, *, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        price = dollars(catch_up_price(1))
        self.fields["catch_up"].help_text = f"Score each one’s latest five items too. On X that costs {price} each."

    def clean_user(self) -> Tenant:
        found = list(users_called(self.cleaned_data["user"])[:2])
        if len(found) != 1:
            raise forms.ValidationError("Several users match. Give the chat id." if found else "There is no such user.")
        return found[0]

    def save(self) -> Watched | None:
        """Watch the sources, or the preview that was confirmed. After a failure the form has an error."""
        user, offer_id, catch_up = (self.cleaned_data[name] for name in ("user", "offer", "catch_up"))
        try:
            with open_context(user.chat_id, seconds=_SECONDS) as context:
                context.held_back = held_back(user.chat_id)
                if not offer_id:
                    return watch(context, self.cleaned_data["sources"], catch_up=catch_up)
                if not Offer.objects.for_chat(user.chat_id).filter(pk=offer_id, accepted_at=None).exists():
                    raise InvalidInput("That preview has been taken up already, or has expired.")
                return accept_offer(context, offer_id, catch_up=catch_up)
        except (InvalidInput, ServiceError, CannotDecrypt) as error:
            self.add_error(None, str(error))
            return None


def add_sources(request: HttpRequest, page: admin.ModelAdmin[Source]) -> HttpResponse:
    require(page.has_add_permission(request))
    form = SourcesForm(request.POST or None, initial={"user": request.GET.get("user")})
    previews = []
    if form.is_valid() and (watched := form.save()):
        user = form.cleaned_data["user"]
        offers = list(Offer.objects.for_chat(user.chat_id).filter(pk__in=watched.previews))
        without_x = [each for each in offers if each.kind == Offer.Kind.HANDLES and not user.x_reader]
        previews = [(each, price_of(each)) for each in offers if each not in without_x]
        problems = _problems(watched, without_x)
        _report(request, watched, problems, user)
        if watched.added:
            page.log_change(request, user, f"Added {len(watched.added)} watched sources")
        if not problems and not previews:
            may_list = page.has_view_permission(request)
            return HttpResponseRedirect(list_url(page.model, user=user.pk) if may_list else request.path)
    context = {"title": "Add watched sources", "form": form, "previews": previews}
    return TemplateResponse(request, "admin/contentbot/sources.html", page.admin_site.each_context(request) | context)


def _problems(watched: Watched, without_x: list[Offer]) -> list[str]:
    problems = [f"{without_path(name)[:200]}: {why}" for name, why in watched.failed]
    if watched.unknown:
        problems.append(f"Not found on X: {', '.join(without_path(name)[:40] for name in watched.unknown)}.")
    if watched.words:
        problems.append(f"Left out as plain words: {', '.join(watched.words)[:200]}. An X handle needs its @.")
    if watched.left_off:
        problems.append(f"Left paused or removed, as the user had them: {', '.join(watched.left_off)}.")
    for offer in without_x:
        handles = ", ".join(f"@{handle}" for handle in handles_in(offer))
        problems.append(f"{handles}: this user has not connected X. Use Set keys on their page.")
    return problems


def _report(request: HttpRequest, watched: Watched, problems: list[str], user: Tenant) -> None:
    for heading, names in (("Watching from now on", watched.added), ("Already watching", watched.already)):
        if names:
            labels = (name if name in watched.titles else f"@{name}" for name in names)
            messages.success(request, f"{heading}: {', '.join(labels)}.")
    for problem in filter(None, [*problems, still_stopped(user)]):
        messages.warning(request, problem)
