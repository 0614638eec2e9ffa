"""What the editor sent, and saving it without losing either it or a change that was made elsewhere."""

import hashlib
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Self

from django.db import transaction
from django.http import QueryDict

from contentbot.web.door import Visit, whole_number
from contentbot.web.models import WebSession
from publishing.accounts import addressing
from publishing.accounts.variants import Variant
from publishing.drafts import edit, rewording
from publishing.drafts.actions import Action, allowed_actions
from publishing.drafts.pieces import texts_in
from publishing.drafts.selection import Selection, Stale, find
from publishing.media.attaching import set_alt_text
from publishing.models import Draft, Media
from tenants.errors import InvalidInput
from tenants.keys.keytext import looks_like_key
from tenants.parsing.validation import within

_TEXTS = "text"
_MAX_ID = 32


class Conflict(Exception):
    """The draft's words were changed elsewhere, or can no longer be changed."""


@dataclass(frozen=True)
class Content:
    """What one tab of the editor has in its fields: the parts, and each alt text or option by its field's name."""

    texts: list[str]
    others: dict[str, str]

    @classmethod
    def sent(cls, form: QueryDict) -> Self:
        others = {name: _tidy(form.get(name) or "") for name in form if name.startswith(("alt-", "option-"))}
        return cls([_tidy(text) for text in form.getlist(_TEXTS)], others)

    @classmethod
    def stored(cls, post: Selection, own: Variant | None) -> Self:
        if own:
            options = {f"option-{name}": value for name, value in own.options.items()}
            return cls([_tidy(text) for text in own.delivery.own_texts], options)
        alt_texts = {alt_field(media): _tidy(media.alt_text) for piece in post.pieces for media in piece.media}
        return cls([_tidy(text) for text in texts_in(post.pieces)], alt_texts)

    @property
    def marks(self) -> dict[str, str]:
        """A hash of the parts and of each other field. The page keeps them, to tell later who has changed what."""
        return {name: _mark(name, value) for name, value in {_TEXTS: self.texts, **self.others}.items()}

    @property
    def base(self) -> str:
        return " ".join(self.marks.values())


def alt_field(media: Media) -> str:
    """Named for the file, whose row and place can both change."""
    return f"alt-{_mark(media.file.name)}"


def tab_of(post: Selection, account_id: int | None) -> Variant | None:
    """What that account gets, if the draft is still to go to it."""
    return next((each for each in post.variants(post.waiting) if each.connection.pk == account_id), None)


@transaction.atomic
def save(request: Visit, number: int | None, account_id: int | None, *, overwrite: bool) -> tuple[Selection, bool]:
    """Store whatever was changed on the page. Returns the draft, and whether its last change is this page's."""
    form, typed = request.POST, Content.sent(request.POST)
    editor, stamp = (within(form.get(name, ""), _MAX_ID) for name in ("editor", "stamp"))
    # Locked, since pressing a button can overtake the page's own last save.
    session = WebSession.objects.for_chat(request.chat_id).select_for_update().get(pk=request.web_session.pk)
    post, is_new = _find_or_create(request, number, typed)
    is_continued = is_new or (bool(editor) and session.typing == _place(editor, post))
    own = tab_of(post, account_id)
    stored, base = Content.stored(post, own).marks, form.get("base", "").split()
    changed = [
        name for name, mark in typed.marks.items() if mark != stored.get(name) and (is_continued or mark not in base)
    ]
    changed = [name for name in changed if (typed.texts if name == _TEXTS else name in stored)]

    if changed:
        is_gone = Action.EDIT not in allowed_actions(request.tenant, post) or bool(account_id and not own)
        if is_gone or (_TEXTS in changed and not (overwrite or is_continued or stored[_TEXTS] in base)):
            raise Conflict
        require_no_key(typed)
        try:
            with rewording.in_the_last_step(post.draft) if is_continued else nullcontext():
                for name in changed:
                    _store(request, post, own, name, typed, is_continued=is_continued)
                    post = find(request.chat_id, post.number)
        except Stale:
            raise Conflict from None
    is_last = bool(changed) or is_continued
    # A button leads to a new page, after which a late save from this one must not pass for the latest.
    session.change(typing=_place(editor, post) if is_last and "do" not in form else "", saved=stamp)
    return post, is_last


@transaction.atomic
def save_as_new(request: Visit) -> Draft:
    typed = Content.sent(request.POST)
    require_no_key(typed)
    request.web_session.change(saved=within(request.POST.get("stamp", ""), _MAX_ID))
    return edit.create_draft(request.tenant, typed.texts)


def slot_accounts(request: Visit) -> list[int]:
    """A draft that is begun in a slot which is free on only some accounts is for those."""
    return sorted(set(map(whole_number, request.GET.getlist("to"))))


def number_made(request: Visit) -> int | None:
    """Find the draft that a page for a new one has made. It makes one, even if it never hears that it has."""
    made = Draft.objects.for_chat(request.chat_id).filter(origin_key=_origin_key(request)).exclude(origin_key="")
    return made.values_list("pk", flat=True).first()


def _find_or_create(request: Visit, number: int | None, typed: Content) -> tuple[Selection, bool]:
    if number := number or number_made(request):
        return find(request.chat_id, number), False
    require_no_key(typed)
    texts, accounts = typed.texts or [""], slot_accounts(request)
    draft = edit.create_draft(request.tenant, texts, accounts=accounts, origin_key=_origin_key(request))
    return find(request.chat_id, draft.pk), True


def _origin_key(request: Visit) -> str:
    editor = within(request.POST.get("editor", ""), _MAX_ID)
    return editor and f"typed:{editor}"


def _store(
    request: Visit, post: Selection, own: Variant | None, name: str, typed: Content, *, is_continued: bool
) -> None:
    tenant, at = request.tenant, (post.number, post.revision)
    if own and name == _TEXTS:
        addressing.set_text_for(tenant, *at, connection_id=own.connection.pk, texts=typed.texts)
    elif own:
        option = name.removeprefix("option-")
        addressing.set_option(tenant, *at, connection_id=own.connection.pk, name=option, value=typed.others[name])
    elif name == _TEXTS:
        rewording.reword(tenant.chat_id, *at, texts=typed.texts, is_continued=is_continued)
    else:
        media = next(each for piece in post.pieces for each in piece.media if alt_field(each) == name)
        set_alt_text(tenant.chat_id, *at, media_id=media.pk, text=typed.others[name])


def require_no_key(typed: Content) -> None:
    if any(map(looks_like_key, [*typed.texts, *typed.others.values()])):
        raise InvalidInput("The text holds what looks like a key or a token. Take it out.")


def _place(editor: str, post: Selection) -> str:
    return f"{editor}:{post.number}:{post.revision}"


def _tidy(text: str) -> str:
    """A browser sends a line break as two characters, which would count as two."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _mark(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:12]
