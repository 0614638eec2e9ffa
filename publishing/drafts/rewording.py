"""Changes from an editor, which has every part in front of it and saves again and again as the user types."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Max

from publishing.drafts.edit import changing, put, unsent_piece, with_texts
from publishing.drafts.pieces import texts_in
from publishing.models import Draft, Version
from publishing.writer import voice


def reword(chat_id: int, draft_id: int, revision: int, *, texts: Sequence[str], is_continued: bool = False) -> None:
    """Give it these parts. One that `is_continued` carries on from the change before, as a single correction."""
    with changing(chat_id, draft_id, revision) as selection:
        old, draft = selection.pieces, selection.draft
        for position, piece in enumerate(old):
            if piece.is_sent and list(texts[position : position + 1]) != [piece.text.strip()]:
                unsent_piece(selection, position)
        if len(texts) != len(old):
            unsent_piece(selection, 0)
            put(selection, with_texts(old, texts))
            return
        new = [piece if piece.is_sent else piece._replace(text=text) for piece, text in zip(old, texts, strict=True)]
        for before, after in zip(texts_in(old), texts_in(new), strict=True):
            if draft.model_text and not draft.is_private and before and before != after:
                voice.record_correction(chat_id, before=before, after=after, is_continued=is_continued)
        put(selection, new)


def swap_parts(chat_id: int, draft_id: int, revision: int, *, position: int) -> None:
    """Have a part and the one after it change places, with their files."""
    with changing(chat_id, draft_id, revision) as selection:
        pieces = selection.pieces
        pieces[position : position + 2] = unsent_piece(selection, position + 1), unsent_piece(selection, position)
        put(selection, pieces)


@contextmanager
def in_the_last_step(draft: Draft) -> Iterator[None]:
    """Have Undo take back the block's changes together with the change before them. Call it in a transaction."""
    versions = Version.objects.for_chat(draft.chat_id).filter(draft=draft)
    last = versions.aggregate(last=Max("pk", default=0))["last"]
    yield
    versions.filter(pk__gt=last).delete()
