"""A draft's earlier versions, for Undo and Redo. Each function that writes needs the draft's row to be locked."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from django.db.models import Q, QuerySet

from publishing.copies import is_touched, unbind
from publishing.models import Draft, Media, Part, Version
from publishing.variants import keep_times, kept_times
from tenants.errors import InvalidInput

MAX_VERSIONS = 50

Content = dict[str, Any]


@contextmanager
def recording(draft: Draft) -> Iterator[None]:
    """Keep the draft as it is now, if the block changes it."""
    _adopt_undo_parts(draft)
    before = _content_of(draft)
    yield
    if before != _content_of(draft) and any(part["text"] or part["media"] for part in before["parts"]):
        # What was undone is not dropped: it now lies further back.
        _versions(draft).filter(is_undone=True).update(is_undone=False)
        _versions(draft).create(draft=draft, content=before)
        _forget_oldest(draft)


def can_step(draft: Draft, *, forward: bool) -> bool:
    if draft.undo_parts:
        return not forward and not draft.live_parts
    return _next_version(draft, forward=forward) is not None


def step(draft: Draft, *, forward: bool) -> None:
    """Put back the version before the last change or, going `forward`, the one that was last undone."""
    _adopt_undo_parts(draft)
    version = _next_version(draft, forward=forward)
    if version is None:
        raise InvalidInput(f"There is nothing to {'redo' if forward else 'undo'}.")
    _versions(draft).create(draft=draft, content=_content_of(draft), is_undone=not forward)
    _put_back(draft, version.content)
    version.delete()


def set_aside(draft: Draft, **which: object) -> None:
    """Take the files that match `which` off the draft, and keep them for Undo."""
    Media.objects.for_chat(draft.chat_id).filter(part__draft=draft, **which).update(part=None, removed_from=draft)


def _versions(draft: Draft) -> QuerySet[Version]:
    return Version.objects.for_chat(draft.chat_id).filter(draft=draft)


def _forget_oldest(draft: Draft) -> None:
    """Drop the versions past the limit, with the files that nothing else could bring back."""
    newest_first = _versions(draft).order_by("-pk")
    if not (oldest := list(newest_first.values_list("pk", flat=True)[MAX_VERSIONS:])):
        return
    _versions(draft).filter(pk__in=oldest).delete()
    contents = [_content_of(draft), *newest_first.values_list("content", flat=True)]
    wanted = {media_id for content in contents for media_id in _files_in(content)}
    Media.objects.for_chat(draft.chat_id).filter(removed_from=draft).exclude(pk__in=wanted).delete()


def _files_in(content: Content) -> Iterator[int]:
    for part in content["parts"]:
        yield from (media["id"] for media in part["media"])
    for override in content.get("overrides", {}).values():
        yield from chain.from_iterable(override.get("files", ()))


def _parts(draft: Draft) -> QuerySet[Part]:
    return Part.objects.for_chat(draft.chat_id).filter(draft=draft)


def _content_of(draft: Draft) -> Content:
    parts = [
        {"text": part.text, "media": [{"id": media.pk, "alt_text": media.alt_text} for media in part.media.all()]}
        for part in _parts(draft).prefetch_related("media")
    ]
    content = {"parts": parts, "quote": str(draft.quote), "model_text": draft.model_text, "overrides": draft.overrides}
    return content | ({"reply_url": draft.reply_url, "accounts": draft.accounts} if draft.is_answer else {})


def _next_version(draft: Draft, *, forward: bool) -> Version | None:
    """A version counts only if it agrees with whatever is already out."""
    version = _versions(draft).filter(is_undone=forward).last()
    if version and (sent := sum(part.is_sent for part in draft.parts.all())):
        then, now = version.content, _content_of(draft)
        if (then["parts"][:sent], then["quote"]) != (now["parts"][:sent], now["quote"]):
            return None
    return version


def _put_back(draft: Draft, content: Content) -> None:
    set_aside(draft)
    files = Media.objects.for_chat(draft.chat_id).filter(removed_from=draft)
    for position, saved in enumerate(content["parts"]):
        part, _ = _parts(draft).update_or_create(draft=draft, position=position, defaults={"text": saved["text"]})
        for media in saved["media"]:
            file = files.filter(pk=media["id"])
            # A network has the alt text with the upload.
            file.filter(~Q(alt_text=media["alt_text"])).update(alt_text=media["alt_text"], **Media.NOT_UPLOADED)
            file.update(part=part, removed_from=None)
    _parts(draft).filter(position__gte=len(content["parts"])).delete()
    draft.quote, draft.model_text = content["quote"], content["model_text"]
    times, draft.overrides = kept_times(draft), content.get("overrides", {})
    keep_times(draft, times)
    if draft.is_answer != ("reply_url" in content) and not draft.original_id and not is_touched(draft):
        unbind(draft)
        draft.reply_url, draft.accounts = content.get("reply_url", ""), content.get("accounts", draft.accounts)


def _adopt_undo_parts(draft: Draft) -> None:
    """Turn the one rewrite that release 1 remembered into a version."""
    if not draft.undo_parts:
        return
    now = _content_of(draft)
    files = {media["id"]: media for part in now["parts"] for media in part["media"]}
    parts = [
        {"text": part["text"], "media": [files.pop(pk) for pk in part["media"] if pk in files]}
        for part in draft.undo_parts
    ]
    # Files that were attached since the rewrite.
    parts[0]["media"] += files.values()
    _versions(draft).create(draft=draft, content=now | {"parts": parts})
    draft.undo_parts = []
