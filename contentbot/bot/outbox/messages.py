"""Putting a notice into words: a template, and a function that looks up what the template shows."""

import html
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from django.template import Context, Engine, Origin
from django.template.loaders import filesystem
from django.utils import timezone

from contentbot.bot.outbox.markup import SPLIT, units
from publishing.models import Card, Media
from tenants.connections import Accounts
from tenants.models import Tenant

MAX_MESSAGE_UNITS = 4096
_MAX_CAPTION_UNITS = 1024
# With the markup, which long links can fill.
_MAX_MESSAGE_BYTES = 2**15
_EXTRAS = ("media", "document", "picture", "replaces", "edits_only", "card", "listed", "may_be_caption")

Values = dict[str, Any]
Lookup = Callable[..., Values | None]
L = TypeVar("L", bound=Lookup)
lookups: dict[str, Lookup] = {}


@dataclass
class Message:
    texts: list[str]
    keyboard: list[list[dict[str, str]]]
    media: list[Media] = field(default_factory=list)
    document: tuple[str, Iterable[bytes]] | None = None
    replaces: int | None = None
    edits_only: int | None = None
    card: Card | None = None
    listed: list[int] | None = None
    picture: Callable[[], bytes] | None = None
    wants_reply: bool = False
    # Whatever it replaces is deleted, and not edited.
    is_new: bool = False
    may_be_caption: bool = False

    @property
    def is_caption(self) -> bool:
        """Whether it goes under its one file, as one message."""
        fits = len(self.texts) == 1 and units(_visible(self.texts[0])) <= _MAX_CAPTION_UNITS
        return self.may_be_caption and len(self.media) == 1 and fits

    def surround(self, *, before: str = "", after: str = "") -> None:
        self.texts = _pack([before, *self.texts, after])


class TidyLoader(filesystem.Loader):
    """Lets templates be indented: a line loses its indentation, and a line of tags alone leaves no line behind."""

    def get_contents(self, origin: Origin) -> str:
        source = re.sub(r"^ +", "", super().get_contents(origin), flags=re.MULTILINE)
        return re.sub(r"^((?:\{%(?:(?!%\}).)*%\}|\{#.*#\})+)\n", r"\1", source, flags=re.MULTILINE)


_engine = Engine(
    # A template is named without its subject's folder.
    dirs=[str(folder) for folder in sorted((Path(__file__).parents[1] / "wording").iterdir())],
    loaders=[("django.template.loaders.cached.Loader", [f"{__name__}.TidyLoader"])],
    builtins=["contentbot.bot.outbox.markup"],
)


def screen(kind: str) -> Callable[[L], L]:
    """Register the lookup for that notice and template. Returning None means there is nothing to say.

    The values `media`, `document`, `picture`, `replaces`, `edits_only`, `card` and `listed` also go on the Message.
    """

    def register(function: L) -> L:
        lookups[kind] = function
        return function

    return register


def compose(tenant: Tenant, kind: str, data: Values) -> Message | None:
    values = lookups[kind](tenant, **data) if kind in lookups else data
    if values is None:
        return None
    keyboard: list[list[dict[str, str]]] = [[]]
    # The accounts are looked up only if the template asks for them.
    shared = {"user": tenant, "keyboard": keyboard, "own_accounts": cache(lambda: Accounts(tenant).connected)}
    with timezone.override(tenant.zone):
        text = words(kind, **{**data, **values, **shared})
    extras = {name: values[name] for name in _EXTRAS if name in values}
    return Message(_pack(text.split(SPLIT)), [row for row in keyboard if row], **extras)


def words(template: str, /, **values: Any) -> str:
    return _engine.get_template(f"{template}.html").render(Context(values)).strip()


def _pack(blocks: list[str]) -> list[str]:
    texts = [""]
    for block in blocks:
        joined = texts[-1] + block
        if units(_visible(joined)) > MAX_MESSAGE_UNITS or len(joined.encode(errors="replace")) > _MAX_MESSAGE_BYTES:
            texts.append("")
        texts[-1] += block
    return [text.strip() for text in texts if _visible(text).strip()]


def _visible(markup: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>", "", markup))
