"""Putting files on a draft's parts."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.core.files import File

from publishing.checks import MAX_ALT_TEXT, check_media
from publishing.drafts import changing, unsent_part
from publishing.history import set_aside
from publishing.media.preparing import prepare
from publishing.models import Draft, Media, Part
from tenants.clients.http import waiting
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.validation import within


@contextmanager
def stored(
    chat_id: int, path: Path, *, is_generated: bool = False, is_animation: bool = False
) -> Iterator[tuple[Media, str]]:
    """The file, made fit for X and put in storage, with a note of any change. A failure in the block removes it."""
    is_subscriber = Tenant.objects.filter(chat_id=chat_id, x_premium=True).exists()
    with waiting(), tempfile.TemporaryDirectory() as workdir:
        prepared = prepare(path, Path(workdir), is_subscriber=is_subscriber, is_animation=is_animation)
        media = Media(chat_id=chat_id, kind=prepared.kind, mime=prepared.mime, size=prepared.size)
        media.is_generated = is_generated
        with prepared.path.open("rb") as file:
            media.file.save(f"media.{prepared.mime.split('/')[1]}", File(file), save=False)
    try:
        yield media, prepared.note
    except BaseException:
        media.file.delete(save=False)
        raise


def put_on(part: Part, media: Sequence[Media]) -> None:
    check_media([*part.media.all(), *media])
    for item in media:
        item.part = part
        item.save()


def attach(chat_id: int, draft_id: int, revision: int | None, media: Media, *, position: int = 0) -> None:
    with changing(chat_id, draft_id, revision) as draft:
        put_on(unsent_part(draft, position), [media])


def detach(chat_id: int, draft_id: int, revision: int, *, media_id: int) -> None:
    with _changing_media(chat_id, draft_id, revision, media_id) as (draft, media):
        set_aside(draft, pk=media.pk)


def set_alt_text(chat_id: int, draft_id: int, revision: int, *, media_id: int, text: str) -> None:
    with _changing_media(chat_id, draft_id, revision, media_id) as (_, media):
        media.alt_text, media.x_media_id = within(text, MAX_ALT_TEXT), ""
        media.save()


@contextmanager
def _changing_media(chat_id: int, draft_id: int, revision: int, media_id: int) -> Iterator[tuple[Draft, Media]]:
    with changing(chat_id, draft_id, revision) as draft:
        media = Media.objects.for_chat(chat_id).get(pk=media_id, part__draft=draft)
        if media.part and media.part.x_id:
            raise InvalidInput("That part is already on X.")
        yield draft, media
