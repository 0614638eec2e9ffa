"""Putting files on a draft's parts."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path

from publishing.drafts.edit import changing, put, unsent_piece
from publishing.drafts.pieces import Piece
from publishing.drafts.selection import Selection
from publishing.media.fitting import fit_for, save_fittings, store
from publishing.media.preparing import prepare
from publishing.models import Media, Part
from publishing.networks import rules_of, stand_in_for
from tenants.clients.web.http import waiting
from tenants.models import Connection
from tenants.parsing.validation import within


@contextmanager
def stored(
    chat_id: int, path: Path, *, is_generated: bool = False, is_animation: bool = False
) -> Iterator[tuple[Media, str]]:
    """The file, fitted for each account and stored, with a note of any change. A failure in the block removes it."""
    connections = list(Connection.objects.for_chat(chat_id).filter(disconnected_at=None).select_related("chat"))
    with waiting(), tempfile.TemporaryDirectory() as workdir:
        prepared = prepare(path, Path(workdir), is_animation=is_animation)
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
    """For a draft that has just been made. Whether its accounts take these files is checked before it is scheduled."""
    for item in media:
        item.part = part
        item.save()
        save_fittings(item)


def require_room(selection: Selection, position: int, media: Media) -> None:
    """That each of its accounts takes one more file on that part."""
    files = [*unsent_piece(selection, position).media, media]
    for connection in selection.connections or [stand_in_for(selection.draft.chat)]:
        rules_of(connection).check_media(files)


def attach(chat_id: int, draft_id: int, revision: int | None, media: Media, *, position: int = 0) -> None:
    with changing(chat_id, draft_id, revision) as selection:
        require_room(selection, position, media)
        media.removed_from = selection.draft
        media.save()
        save_fittings(media)
        pieces = selection.pieces
        pieces[position].media.append(media)
        put(selection, pieces)


def detach(chat_id: int, draft_id: int, revision: int, *, media_id: int) -> None:
    with changing(chat_id, draft_id, revision) as selection:
        pieces = selection.pieces
        files, index = _place_of(selection, pieces, media_id)
        del files[index]
        put(selection, pieces)


def set_alt_text(chat_id: int, draft_id: int, revision: int, *, media_id: int, text: str) -> None:
    with changing(chat_id, draft_id, revision) as selection:
        pieces = selection.pieces
        files, index = _place_of(selection, pieces, media_id)
        files[index] = copy(files[index])
        files[index].alt_text = within(text, alt_text_limit(selection))
        put(selection, pieces)


def alt_text_limit(selection: Selection) -> int:
    return min(rules_of(each).max_alt_text for each in selection.connections or [stand_in_for(selection.draft.chat)])


def _place_of(selection: Selection, pieces: list[Piece], media_id: int) -> tuple[list[Media], int]:
    for position, piece in enumerate(pieces):
        if media_id in (ids := [media.pk for media in piece.media]):
            unsent_piece(selection, position)
            return piece.media, ids.index(media_id)
    raise Media.DoesNotExist
