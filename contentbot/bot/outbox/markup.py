"""Tags and filters for the message templates, which hold all wording, that of buttons included."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from contentbot.bot import routes
from publishing.networks import NETWORKS, rules_of
from publishing.networks.base import Network
from tenants.billing.money import dollars
from tenants.models import Connection, Member
from tenants.models.connections import X
from tenants.parsing.languages import name_of

register = template.Library()
register.filter(dollars)

# Where a message that is too long for Telegram may be cut. No stored text contains it.
SPLIT = "\0"
QUOTE_UNITS = 3500
MAX_BUTTON_DATA = 64


class _Button(dict[str, str]):
    """As Telegram takes it, with the group that `fold` may hide it with."""

    spare = ""


def units(text: str) -> int:
    """Length in UTF-16 units, which never undercounts by Telegram's rules."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _prefix(text: str, most: int) -> str:
    return text.encode("utf-16-le", errors="replace")[: 2 * most].decode("utf-16-le", errors="ignore")


@register.simple_block_tag(takes_context=True)
def row(context: template.Context, content: str) -> str:
    if context["keyboard"][-1]:
        context["keyboard"].append([])
    return ""


@register.simple_tag(takes_context=True)
def button(
    context: template.Context, label: str, action: str, *args: Any, price: Decimal | None = None, spare: str = ""
) -> str:
    data = ":".join([action, *(str(int(arg) if isinstance(arg, bool) else arg) for arg in args)])
    if len(data.encode()) > MAX_BUTTON_DATA:
        raise ValueError(f"The data of a {action} button is too long.")
    if routes.parse_press(data) is None:
        raise ValueError(f"No handler takes the button {data}.")
    _add(context, spare, text=f"{label} · {dollars(price)}" if price else label, callback_data=data)
    return ""


@register.simple_tag(takes_context=True)
def link(context: template.Context, label: str, url: str, *, spare: str = "") -> str:
    # Telegram refuses the whole message for one link to a host with no dot.
    if url and "." in (urlsplit(url).hostname or ""):
        _add(context, spare, text=label, url=url)
    return ""


@register.simple_tag(takes_context=True)
def fold(context: template.Context, most: int, *groups: str, is_open: bool = False) -> bool:
    """Keep the buttons so far to `most`, and say whether that takes one more button to open the rest.

    A button that is `spare` names its group. Each group stays if all of it fits: first `groups`, and then any others.
    With `is_open`, it is the rest that are kept.
    """
    keyboard = context["keyboard"]
    sizes = Counter(each.spare for row in keyboard for each in row)
    has_rest = sizes.total() > most
    room, shown = most - has_rest - sizes[""], {""}
    for group in dict.fromkeys([*groups, *sizes]):
        if group and sizes[group] <= room:
            room -= sizes[group]
            shown.add(group)
    keyboard[:] = [[each for each in row if (each.spare in shown) != is_open] for row in keyboard]
    return has_rest


def _add(context: template.Context, spare: str, **fields: str) -> None:
    added = _Button(fields)
    added.spare = spare
    context["keyboard"][-1].append(added)


@register.simple_tag(takes_context=True)
def mini_app(context: template.Context, label: str, url: str) -> str:
    """Telegram takes this only in a private chat, and only with https."""
    context["keyboard"][-1].append({"text": label, "web_app": {"url": url}})
    return ""


@register.simple_tag
def networks_to_add() -> list[tuple[Network, bool]]:
    """Each network but X, and whether a button that has its key begins a conversation of its own."""
    return [(network, key in routes.buttons) for key, network in NETWORKS.items() if key != X]


@register.simple_tag
def split() -> SafeString:
    return mark_safe(SPLIT)


@register.filter
def language(code: str) -> str:
    return name_of(code)


@register.filter
def then(first: object, second: object) -> str:
    """Joins the pieces of a button's label."""
    return f"{first}{second}"


@register.filter
def profile_url(account: Connection | None) -> str:
    return rules_of(account).profile_url() if account else ""


@register.filter
def named_by(accounts: Iterable[Connection], names: Any) -> str:
    """List accounts as a screen's `Names` calls them."""
    return ", ".join(map(names.short, accounts))


@register.filter
def called(member: Member) -> str:
    """Their name as a mention, which also notifies them."""
    if not member.role:
        return str(member)
    return format_html('<a href="tg://user?id={}">{}</a>', member.user_id, clip(str(member), 40))


@register.filter
def clip(text: str, most: int) -> str:
    line = " ".join(str(text).split())
    return line if units(line) <= most else _prefix(line, most - 1).rstrip() + "…"


@register.filter
def quoted(text: str) -> SafeString:
    """The whole text, character for character, in as many blocks as it takes."""
    return _in_blocks(text, "<blockquote>{}</blockquote>")


@register.filter
def copyable(text: str) -> SafeString:
    """The whole text, in blocks that Telegram copies at a tap."""
    return _in_blocks(text, "<pre>{}</pre>")


def _in_blocks(text: str, markup: str) -> SafeString:
    blocks = []
    while text:
        block = _prefix(text, QUOTE_UNITS)
        blocks.append(format_html(markup, block))
        text = text[len(block) :]
    return mark_safe(SPLIT.join(blocks))


@register.filter
def local(moment: datetime | str) -> str:
    """In the user's zone."""
    shown = timezone.localtime(datetime.fromisoformat(moment) if isinstance(moment, str) else moment)
    year = "" if shown.year == timezone.localdate().year else f" {shown.year}"
    return f"{shown:%a} {shown.day} {shown:%b}{year}, {shown:%H:%M}"
