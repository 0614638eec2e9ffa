"""The rows behind a post for several accounts.

The original keeps what the user wrote and goes nowhere itself. Each account has a copy, which is a draft like any
other. Whatever writes here needs the original to be locked, and `states.locked` sees to that for a copy too.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy as shallow_copy

from django.db.models import Q, QuerySet
from django.utils import timezone

from publishing.models import Attempt, Card, Draft, Hold, Media, Part
from publishing.networks import rules_of
from publishing.stoppages import forget_problem_if_last
from publishing.text.mentions import handles_in, without_mentions
from publishing.variants import Piece, Variant, adapt, opening_for, override_for, pieces_in, set_override, with_opening
from tenants.connections import Accounts
from tenants.models import Notice
from tenants.outbox import notify

# What says where a draft came from and what it is about.
_INHERITED = ("origin", "reply_url", "source_id", "source_first_id", "source_author_id", "source_url", "source_waived")
_OF_A_FILE = ("kind", "mime", "size", "width", "height", "alt_text", "is_generated", "telegram_file_id", "unfit")


def copies_of(draft: Draft) -> QuerySet[Draft]:
    copies = Draft.objects.for_chat(draft.chat_id).filter(original=draft).order_by("pk")
    return copies.none() if draft.connection_id else copies


def read_copies(draft: Draft) -> list[Draft]:
    """Its copies, for looking at. Those of `states.find_with_copies` are not asked for again."""
    return [] if draft.connection_id else sorted(draft.copies.all(), key=lambda copy: copy.pk)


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


@contextmanager
def adapting_in_place(draft: Draft) -> Iterator[None]:
    """Adapt what the block writes into a row that cannot be freed from its account, and so goes as it is stored."""
    if not (connection := draft.connection) or not (draft.original_id or is_touched(draft)):
        yield
        return
    # These were shown, and may be from a text that was typed for this account alone.
    had = handles_in(draft.text)
    yield
    rules, everywhere = rules_of(connection), [rules_of(each) for each in Accounts(draft.chat).connected]

    def is_foreign(handle: str) -> bool:
        is_meant_elsewhere = any(other.is_own_handle(handle) for other in everywhere)
        return is_meant_elsewhere and not rules.is_own_handle(handle) and handle.lower() not in had

    dropped = override_for(draft, connection).get("dropped", [])
    for part in draft.parts.filter(remote_id=""):
        text, handles = without_mentions(part.text, is_foreign)
        if draft.is_answer and part.position == 0:
            text = with_opening(text, opening_for(rules, draft.reply_url))
        if text != part.text:
            part.text, dropped = text, dropped + handles
            part.save(update_fields=["text"])
    words = draft.text
    set_override(draft, connection, dropped=[handle for handle in dict.fromkeys(dropped) if handle in words])


def take_back(original: Draft, copy: Draft) -> None:
    """Delete a copy of which nothing is out. What the user made of it is kept as that account's override."""
    assert copy.connection
    if copy.versions.exists():
        _keep_changes(original, copy)
    set_override(copy, copy.connection, dropped=None)
    if copy.status in Draft.UNDER_WAY and copy.scheduled_at and copy.scheduled_at > timezone.now():
        set_override(copy, copy.connection, at=copy.scheduled_at.isoformat())
        original.scheduled_at = min(copy.scheduled_at, original.scheduled_at or copy.scheduled_at)
    original.overrides = {
        key: original.overrides.get(key, {}) | copy.overrides.get(key, {})
        for key in original.overrides | copy.overrides
    }
    if copy.status == Draft.Status.DELETED and len(original.accounts) > 1:
        original.accounts = [each for each in original.accounts if each != copy.connection_id]
    # Its cards would go on saying that it is scheduled, so they become the original's.
    Card.objects.for_chat(copy.chat_id).filter(draft=copy).update(draft=original, state="")
    copy.holds.filter(reason=Hold.Reason.RESTORED).update(draft=original)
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
    variant = next((each for each in variants if each.connection == copy.connection), None)
    given, own = variant.pieces if variant else [], pieces_in(copy)
    if variant and variant.quote != copy.quote:
        set_override(original, copy.connection, quote=copy.quote)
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
