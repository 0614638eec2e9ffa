"""The rows behind a post for several accounts.

The original keeps what the user wrote and goes nowhere itself. Each account has a copy, which is a draft like any
other. Whatever writes here needs the original to be locked, and `states.locked` sees to that for a copy too.
"""

from collections.abc import Sequence
from copy import copy as shallow_copy

from django.db.models import Q, QuerySet
from django.utils import timezone

from publishing.models import Attempt, Card, Draft, Media, Part
from publishing.stoppages import forget_problem_if_last
from publishing.variants import Piece, Variant, adapt, pieces_in, set_override
from tenants.connections import Accounts
from tenants.models import Notice
from tenants.outbox import notify

# What says where a draft came from and what it is about.
_INHERITED = ("origin", "reply_url", "source_id", "source_first_id", "source_author_id", "source_url", "source_waived")
_OF_A_FILE = ("kind", "mime", "size", "width", "height", "alt_text", "is_generated", "telegram_file_id", "unfit")


def copies_of(draft: Draft) -> QuerySet[Draft]:
    copies = Draft.objects.for_chat(draft.chat_id).filter(original=draft).order_by("pk")
    return copies.none() if draft.connection_id else copies


def inherited_from(draft: Draft) -> dict[str, object]:
    return {name: getattr(draft, name) for name in (*_INHERITED, "source_text", "is_private")}


def new_copy(original: Draft, variant: Variant) -> Draft:
    """Not saved, and with no parts yet."""
    fields = inherited_from(original) | {"original": original, "connection": variant.connection, "quote": variant.quote}
    return Draft(chat_id=original.chat_id, **fields)


def fill(draft: Draft, pieces: Sequence[Piece]) -> None:
    """Give a new draft these parts. Their files are shared, not stored again."""
    for position, piece in enumerate(pieces):
        part = Part.objects.for_chat(draft.chat_id).create(draft=draft, position=position, text=piece.text)
        for media in piece.media:
            shared = _share(media, part=part)
            for fitting in media.fittings.all():
                _share(fitting, fitted_from=shared, fitted_for=fitting.fitted_for)


def is_touched(draft: Draft) -> bool:
    """Whether any of it is, was or may be out."""
    tried = Attempt.objects.for_chat(draft.chat_id).filter(part__draft=draft).exclude(outcome=Attempt.Outcome.UNSENT)
    return any(part.is_sent for part in draft.parts.all()) or tried.exists()


def unbind(draft: Draft) -> None:
    """Free a row from the one account that it had consent for, so that it may go to others or be copied."""
    if draft.connection:
        if draft.last_error:
            forget_problem_if_last(draft.connection, leaving=[draft.pk])
        draft.accounts, draft.connection = [draft.connection.pk], None


def unbind_if_adapted(draft: Draft) -> None:
    """After a change, free a row that its account can no longer take as it is stored."""
    if draft.connection_id and not draft.original_id and not is_touched(draft):
        freed = shallow_copy(draft)
        freed.accounts, freed.connection = [draft.connection_id], None
        variants = adapt(freed, pieces_in(draft), Accounts(draft.chat))
        if any(not variant.is_as_stored or variant.quote != draft.quote for variant in variants):
            unbind(draft)


def take_back(original: Draft, copy: Draft) -> None:
    """Delete a copy of which nothing is out. What the user made of it is kept as that account's override."""
    if copy.versions.exists():
        _keep_changes(original, copy)
    original.overrides = {
        key: original.overrides.get(key, {}) | copy.overrides.get(key, {})
        for key in original.overrides | copy.overrides
    }
    if copy.status == Draft.Status.DELETED and len(original.accounts) > 1:
        original.accounts = [each for each in original.accounts if each != copy.connection_id]
    # Its cards would go on saying that it is scheduled, so they become the original's.
    Card.objects.for_chat(copy.chat_id).filter(draft=copy).update(draft=original, state="")
    copy.delete()


def follow_copies(original: Draft) -> None:
    """Give an original the status and the times that its copies add up to."""
    if original.status not in (Draft.Status.COPIED, *Draft.FINISHED) or not (copies := list(copies_of(original))):
        return
    statuses = {copy.status for copy in copies}
    is_over = statuses <= set(Draft.FINISHED)
    original.status = min(statuses, key=Draft.FINISHED.index) if is_over else Draft.Status.COPIED
    queued = [copy.scheduled_at for copy in copies if copy.scheduled_at and copy.status in Draft.QUEUED]
    original.scheduled_at = min(queued, default=original.scheduled_at)
    original.published_at = min((copy.published_at for copy in copies if copy.published_at), default=None)
    original.deleted_at = (original.deleted_at or timezone.now()) if original.status == Draft.Status.DELETED else None


def tell_outcome(draft: Draft) -> None:
    """Send a receipt or a question. A post has one receipt, which later good news only brings up to date."""
    if draft.original_id:
        unsent = Q(kind="outcome", data__draft_id=draft.original_id, status=Notice.Status.PENDING, tries=0)
        others = Draft.objects.for_chat(draft.chat_id).filter(original=draft.original_id).exclude(pk=draft.pk)
        has_receipt = draft.status == Draft.Status.PUBLISHED and others.exclude(published_at=None).exists()
        if has_receipt or Notice.objects.for_chat(draft.chat_id).filter(unsent).exists():
            return
    notify(draft.chat_id, "outcome", draft_id=draft.original_id or draft.pk)


def _keep_changes(original: Draft, copy: Draft) -> None:
    """Words and files that are still as they were copied stay shared, so that a correction reaches them."""
    assert copy.connection
    variants = adapt(original, pieces_in(original), Accounts(original.chat))
    given = next((variant.pieces for variant in variants if variant.connection == copy.connection), [])
    own = pieces_in(copy)
    has_own_files = _files_in(own) != _files_in(given)
    if has_own_files or [piece.text for piece in own] != [piece.text for piece in given]:
        set_override(original, copy.connection, texts=[piece.text for piece in own])
    if has_own_files:
        set_override(original, copy.connection, files=[[media.pk for media in piece.media] for piece in own])
        Media.objects.for_chat(copy.chat_id).filter(part__draft=copy).update(part=None, removed_from=original)


def _files_in(pieces: Sequence[Piece]) -> list[tuple[int, str | None, str]]:
    return [(index, media.file.name, media.alt_text) for index, piece in enumerate(pieces) for media in piece.media]


def _share(media: Media, **place: object) -> Media:
    alike = {name: getattr(media, name) for name in _OF_A_FILE}
    shared = Media(chat_id=media.chat_id, file=media.file.name, **alike, **place)
    shared.save()
    return shared
