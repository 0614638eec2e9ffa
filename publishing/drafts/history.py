"""Earlier versions, for Undo and Redo. A draft has its own, and so has each account that was changed alone.

Each function that writes needs the draft to be locked.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import chain
from typing import Any

from django.db.models import QuerySet

from publishing.accounts.choosing import choose
from publishing.accounts.tailoring import tailor
from publishing.delivery.states import is_touched
from publishing.drafts.pieces import Piece, write
from publishing.drafts.selection import Selection
from publishing.models import Delivery, Media, Version
from tenants.errors import InvalidInput

MAX_VERSIONS = 50

Content = dict[str, Any]

# What a delivery may have of its own: its name in a version and in /export, and its field.
_OWN = {
    "texts": "own_texts",
    "files": "own_files",
    "quote": "own_quote",
    "reply_url": "own_reply_url",
    "options": "options",
    "dropped": "dropped_handles",
}


@contextmanager
def recording(selection: Selection) -> Iterator[None]:
    """Keep it as it is now, if the block changes it."""
    before = _content_of(selection)
    yield
    if before != _content_of(selection) and any(part["text"] or part["media"] for part in before["parts"]):
        # What was undone is not dropped: it now lies further back.
        _versions(selection).filter(is_undone=True).update(is_undone=False)
        _keep(selection, before, is_undone=False)
        _forget_oldest(selection)


def can_step(selection: Selection, *, forward: bool) -> bool:
    return _next_version(selection, forward=forward) is not None


def step(selection: Selection, *, forward: bool) -> None:
    """Put back the version before the last change or, going `forward`, the one that was last undone."""
    version = _next_version(selection, forward=forward)
    if version is None:
        raise InvalidInput(f"There is nothing to {'redo' if forward else 'undo'}.")
    _keep(selection, _content_of(selection), is_undone=not forward)
    if delivery := selection.edited:
        _put_back_for_one(selection, delivery, version.content)
    else:
        _put_back(selection, version.content)
    version.delete()


def by_account(deliveries: list[Delivery]) -> dict[str, Content]:
    """What each of these has of its own, by the id of its connection."""
    own = {
        str(each.connection_id): {
            name: deepcopy(value) for name, field in _OWN.items() if (value := getattr(each, field))
        }
        for each in sorted(deliveries, key=lambda each: each.is_chosen)
    }
    return {key: values for key, values in own.items() if values}


def _versions(selection: Selection) -> QuerySet[Version]:
    return Version.objects.for_chat(selection.draft.chat_id).filter(draft=selection.draft, delivery=selection.edited)


def _keep(selection: Selection, content: Content, *, is_undone: bool) -> None:
    _versions(selection).create(draft=selection.draft, delivery=selection.edited, content=content, is_undone=is_undone)


def _content_of(selection: Selection) -> Content:
    draft = selection.draft
    parts = [
        {"text": piece.text, "media": [{"id": media.pk, "alt_text": media.alt_text} for media in piece.media]}
        for piece in selection.pieces
    ]
    content = {"parts": parts, "quote": str(selection.quote), "model_text": draft.model_text}
    if selection.edited:
        return content | {"by_account": by_account([selection.edited])}
    chosen = [connection.pk for connection in selection.connections]
    return content | {"by_account": by_account(selection.rows), "reply_url": draft.reply_url, "accounts": chosen}


def _next_version(selection: Selection, *, forward: bool) -> Version | None:
    """A version counts only if it agrees with whatever is already out."""
    version = _versions(selection).filter(is_undone=forward).last()
    if version and selection.edited and (sent := sum(piece.is_sent for piece in selection.pieces)):
        then, now = version.content, _content_of(selection)
        if (then["parts"][:sent], then["quote"]) != (now["parts"][:sent], now["quote"]):
            return None
    return version


def _pieces_of(chat_id: int, content: Content) -> list[Piece]:
    alt_texts = {media["id"]: media["alt_text"] for part in content["parts"] for media in part["media"]}
    files = Media.objects.for_chat(chat_id).in_bulk(alt_texts)
    for media in files.values():
        media.alt_text = alt_texts[media.pk]
    return [
        Piece(part["text"], [files[media["id"]] for media in part["media"] if media["id"] in files])
        for part in content["parts"]
    ]


def _put_back(selection: Selection, content: Content) -> None:
    draft, had = selection.draft, selection.connections
    write(draft, _pieces_of(draft.chat_id, content))
    draft.quote, draft.model_text = content["quote"], content["model_text"]
    untouched = [delivery for delivery in selection.rows if not is_touched(delivery)]
    if len(untouched) == len(selection.rows):
        draft.reply_url = content["reply_url"]
    for delivery in untouched:
        _put_back_own(delivery, content)
    if (wanted := selection.accounts.among(content["accounts"])) and wanted != had:
        choose(selection, wanted)


def _put_back_for_one(selection: Selection, delivery: Delivery, content: Content) -> None:
    _put_back_own(delivery, content)
    delivery.quote = content["quote"]
    tailor(selection, delivery, _pieces_of(delivery.chat_id, content))


def _put_back_own(delivery: Delivery, content: Content) -> None:
    own, blank = content["by_account"].get(str(delivery.connection_id), {}), Delivery()
    for name, field in _OWN.items():
        setattr(delivery, field, own.get(name, getattr(blank, field)))


def _forget_oldest(selection: Selection) -> None:
    """Drop the versions past the limit, with the files that nothing else could bring back."""
    draft = selection.draft
    if not (oldest := list(_versions(selection).order_by("-pk").values_list("pk", flat=True)[MAX_VERSIONS:])):
        return
    _versions(selection).filter(pk__in=oldest).delete()
    contents = [
        {"parts": [], "by_account": by_account(selection.rows)},
        *draft.versions.values_list("content", flat=True),
    ]
    wanted = {media_id for content in contents for media_id in _files_in(content)}
    Media.objects.for_chat(draft.chat_id).filter(removed_from=draft).exclude(pk__in=wanted).delete()


def _files_in(content: Content) -> Iterator[int]:
    for part in content["parts"]:
        yield from (media["id"] for media in part["media"])
    for own in content["by_account"].values():
        yield from chain.from_iterable(own.get("files", ()))
