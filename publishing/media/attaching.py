"""Putting files on a draft's parts."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from publishing.checks import MAX_ALT_TEXT, check_media
from publishing.drafts import changing, unsent_part
from publishing.history import set_aside
from publishing.media.fitting import fit_for, save_fittings, store
from publishing.media.preparing import prepare
from publishing.models import Draft, Media, Part
from tenants.clients.http import waiting
from tenants.models import Connection, Tenant
from tenants.validation import within


@contextmanager
def stored(
    chat_id: int, path: Path, *, is_generated: bool = False, is_animation: bool = False
) -> Iterator[tuple[Media, str]]:
    """The file, fitted for each account and stored, with a note of any change. A failure in the block removes it."""
    is_subscriber = Tenant.objects.filter(chat_id=chat_id, x_premium=True).exists()
    connections = list(Connection.objects.for_chat(chat_id).filter(disconnected_at=None).select_related("chat"))
    with waiting(), tempfile.TemporaryDirectory() as workdir:
        prepared = prepare(path, Path(workdir), is_subscriber=is_subscriber, is_animation=is_animation)
        media = store(chat_id, prepared)
        media.is_generated = is_generated
        with _removed_on_failure(media):
            fit_for(connections, media, prepared.path)
    with _removed_on_failure(media):
        yield media, prepared.note


@contextmanager
def _removed_on_failure(media: Media) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for each in (media, *media.new_fittings):
            each.file.delete(save=False)
        raise


def put_on(part: Part, media: Sequence[Media]) -> None:
    check_media([*part.media.all(), *media])
    for item in media:
        item.part = part
        item.save()
        save_fittings(item)


def attach(chat_id: int, draft_id: int, revision: int | None, media: Media, *, position: int = 0) -> None:
    with changing(chat_id, draft_id, revision) as draft:
        put_on(unsent_part(draft, position), [media])


def detach(chat_id: int, draft_id: int, revision: int, *, media_id: int) -> None:
    with _changing_media(chat_id, draft_id, revision, media_id) as (draft, media):
        set_aside(draft, pk=media.pk)


def set_alt_text(chat_id: int, draft_id: int, revision: int, *, media_id: int, text: str) -> None:
    with _changing_media(chat_id, draft_id, revision, media_id) as (_, media):
        row = Media.objects.for_chat(chat_id).filter(pk=media.pk)
        row.update(alt_text=within(text, MAX_ALT_TEXT), **Media.NOT_UPLOADED)


@contextmanager
def _changing_media(chat_id: int, draft_id: int, revision: int, media_id: int) -> Iterator[tuple[Draft, Media]]:
    with changing(chat_id, draft_id, revision) as draft:
        media = Media.objects.for_chat(chat_id).get(pk=media_id, part__draft=draft)
        if media.part:
            unsent_part(draft, media.part.position)
        yield draft, media
