"""Parts as values, which can be changed and compared freely, and the two ways to store them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import prefetch_related_objects

from publishing.models import Delivery, Draft, Media, Part

_OF_A_FILE = (
    "kind",
    "mime",
    "size",
    "frames",
    "width",
    "height",
    "seconds",
    "alt_text",
    "is_generated",
    "telegram_file_id",
    "unfit",
)


class Piece(NamedTuple):
    """One post of a thread."""

    text: str
    media: list[Media]
    link: str = ""  # appended to the text
    part: Part | None = None  # if it is stored just so

    @property
    def outgoing_text(self) -> str:
        return f"{self.text} {self.link}".lstrip() if self.link else self.text

    @property
    def is_sent(self) -> bool:
        return bool(self.part and self.part.is_sent)


def pieces_in(owner: Draft | Delivery) -> list[Piece]:
    prefetch_related_objects([owner], "parts__media")
    return [Piece(part.text, list(part.media.all()), part=part) for part in owner.parts.all()]


def texts_in(pieces: Sequence[Piece]) -> list[str]:
    return [piece.text for piece in pieces]


def files_in(pieces: Sequence[Piece]) -> list[tuple[int, str | None, str]]:
    """Equal for pieces that show the same files, whichever rows hold them."""
    return [(index, media.file.name, media.alt_text) for index, piece in enumerate(pieces) for media in piece.media]


def write(draft: Draft, pieces: Sequence[Piece]) -> None:
    """Make these the draft's parts. Their media are its own rows, and any that is left out is set aside for Undo."""
    files = Media.objects.for_chat(draft.chat_id)
    files.filter(part__draft=draft).update(part=None, removed_from=draft)
    for part, piece in zip(_parts_for(draft, pieces), pieces, strict=True):
        for media in piece.media:
            files.filter(pk=media.pk).update(part=part, removed_from=None, alt_text=media.alt_text)


def freeze(delivery: Delivery, pieces: Sequence[Piece]) -> None:
    """Give a delivery these parts, which no change to the draft then reaches.

    Rows are used again, so that a part keeps its attempts, and files that are the same keep their uploads.
    """
    files = Media.objects.for_chat(delivery.chat_id)
    aside = {"part": None, "removed_from": delivery.draft}
    files.filter(part__delivery=delivery, part__position__gte=len(pieces)).update(**aside)
    for part, piece in zip(_parts_for(delivery, pieces), pieces, strict=True):
        if not part.is_sent and files_in([piece]) != files_in([Piece("", list(files.filter(part=part)))]):
            files.filter(part=part).update(**aside)
            for media in piece.media:
                share(media, part=part)
    delivery.is_frozen = True


def share(media: Media, **place: Any) -> Media:
    """Make another row for the same stored file."""
    alike = {name: getattr(media, name) for name in _OF_A_FILE}
    shared = Media(chat_id=media.chat_id, file=media.file.name, **alike, **place)
    shared.save()
    for fitting in media.fittings.all():
        share(fitting, fitted_from=shared, fitted_for=fitting.fitted_for)
    return shared


def _parts_for(owner: Draft | Delivery, pieces: Sequence[Piece]) -> list[Part]:
    """Store the texts. A part that is out stays as it is."""
    owner.refresh_from_db(fields=["parts"])
    parts = list(owner.parts.all())
    for part in parts[len(pieces) :]:
        assert not part.is_sent
        part.delete()
    for position, piece in enumerate(pieces):
        if position == len(parts):
            parts.append(owner.parts.create(chat_id=owner.chat_id, position=position, text=piece.text))
        elif not parts[position].is_sent and parts[position].text != piece.text:
            parts[position].text = piece.text
            parts[position].save(update_fields=["text"])
    return parts[: len(pieces)]
