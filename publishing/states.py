"""The few ways in which a draft's state moves. Each needs the draft's row to be locked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import Prefetch, Q, Subquery
from django.utils import timezone

from publishing.cards import outdate_cards
from publishing.copies import copies_of, fill, follow_copies, is_touched, new_copy, take_back
from publishing.models import Attempt, Draft, Hold
from publishing.pricing import require_affordable
from publishing.stoppages import allow_a_try, forget_problem_if_last
from publishing.variants import Variant, keep_times, set_override, variants_of
from tenants.connections import Accounts, not_connected
from tenants.errors import InvalidInput
from tenants.events import Event, announce
from tenants.models import Tenant

NO_ACCOUNT = "X is not connected, and nor is any other account. Connect one in /settings."
UPLOAD_AHEAD = timedelta(minutes=15)
_REMIND_AHEAD = timedelta(minutes=30)
OUT_OF_QUEUE = {
    **dict.fromkeys(("claim", "due_at", "backoff_until", "waiting_since", "upload_at")),
    "tries": 0,
    "last_error": "",
    "delay_told": False,
}


class Stale(InvalidInput):
    """The draft is no longer as the user last saw it."""

    def __init__(self, draft_id: int) -> None:
        super().__init__("That draft has changed since.")
        self.draft_id = draft_id


def find_draft(chat_id: int, draft_id: int) -> Draft:
    return Draft.objects.for_chat(chat_id).prefetch_related("parts__media").get(pk=draft_id)


def find_with_copies(chat_id: int, draft_id: int) -> Draft:
    """For showing it, in the same few queries however many accounts it has."""
    drafts = Draft.objects.for_chat(chat_id).select_related("connection").prefetch_related("parts__media")
    return drafts.prefetch_related(Prefetch("copies", drafts)).get(pk=draft_id)


def as_seen(chat_id: int, draft_id: int, revision: int) -> Draft:
    draft = find_draft(chat_id, draft_id)
    if draft.revision != revision:
        raise Stale(draft_id)
    return draft


@contextmanager
def locked(chat_id: int, draft_id: int, revision: int | None = None) -> Iterator[Draft]:
    """The draft, saved on the way out. With a revision, only if that is still the current one.

    An original is always locked before its copies, and is kept in step with them.
    """
    with transaction.atomic():
        draft, original = _lock_with_original(chat_id, draft_id)
        list(copies_of(draft).select_for_update().values("pk"))
        if revision is not None and revision != draft.revision:
            raise Stale(draft.pk)
        seen = draft.revision
        yield draft
        _save(draft)
        if original and not draft.claim:
            # Its card shows this copy, so its buttons are as old as the copy's.
            original.revision += draft.revision != seen
            follow_copies(original)
            _save(original)


def require_at_rest(draft: Draft) -> None:
    """That no worker has it, or a copy of it, and that it is not over."""
    if draft.claim or draft.status in Draft.FINISHED or copies_of(draft).exclude(claim=None).exists():
        raise Stale(draft.pk)


def require_changeable(draft: Draft) -> None:
    require_at_rest(draft)
    for row in (draft, *copies_of(draft).exclude(status__in=Draft.FINISHED)):
        if open_attempt(row):
            network = row.connection.network_name if row.connection else "X"
            raise InvalidInput(f"This draft may already be on {network}. Settle that first: see /status.")


def open_attempt(draft: Draft) -> Attempt | None:
    return Attempt.objects.for_chat(draft.chat_id).filter(part__draft=draft, outcome=Attempt.Outcome.UNKNOWN).first()


def open_hold(draft: Draft) -> Hold | None:
    if draft.status != Draft.Status.HELD:
        return None
    return Hold.objects.for_chat(draft.chat_id).filter(draft=draft, resolved_at=None).first()


def give_consent(tenant: Tenant, draft: Draft, at: datetime, *, times: Mapping[int, datetime] | None = None) -> None:
    """The user has seen this revision, and wants it on the accounts that it showed.

    Each goes at `at`, unless its connection has a time of its own in `times`.
    """
    variants, times = variants_of(tenant, draft), times or {}
    if not variants:
        raise InvalidInput("Choose an account for it first." if Accounts(tenant).connected else NO_ACCOUNT)
    keep_times(draft, {})
    if goes_itself(draft, variants):
        _schedule(tenant, draft, variants[0], times.get(variants[0].connection.pk, at))
        return
    if not (waiting := [variant for variant in variants if variant.is_waiting]):
        raise InvalidInput("It has no account left to go to.")
    require_changeable(draft)
    _accept_changed_source(draft)
    leave_queue(draft, Draft.Status.COPIED)
    draft.revision += 1
    draft.price = sum((variant.reserve for variant in waiting), Decimal(0))
    draft.save()
    for variant in waiting:
        if (copy := variant.copy) is None:
            (copy := new_copy(draft, variant)).save()
            fill(copy, variant.pieces)
        _schedule(tenant, copy, variant, times.get(variant.connection.pk, at))
        _save(copy)
    follow_copies(draft)


def goes_itself(draft: Draft, variants: Sequence[Variant]) -> bool:
    """Whether it needs no copy: it is for one account, which takes it as it is stored."""
    return len(variants) == 1 and variants[0].draft is draft and variants[0].is_as_stored


def record_consent(draft: Draft, variant: Variant, at: datetime) -> None:
    """Fill in a row that is out of the queue. Its options are written down, so that no new default reaches them."""
    draft.status, draft.price, draft.quote = Draft.Status.SCHEDULED, variant.reserve, variant.quote
    draft.connection, draft.consent_x_user_id = variant.connection, variant.connection.x_user_id
    draft.consent_revision, draft.reply_url = draft.revision, variant.reply_url
    draft.scheduled_at = draft.due_at = at
    set_override(draft, variant.connection, options=variant.options)


def _schedule(tenant: Tenant, draft: Draft, variant: Variant, at: datetime) -> None:
    if not variant.connection.is_connected:
        raise InvalidInput(not_connected(variant.connection))
    # What may be half out can always be finished.
    if tenant.operators_cap is not None and not draft.live_parts and not open_attempt(draft):
        require_affordable(tenant, [(at, variant.reserve)], replacing=draft)
    _accept_changed_source(draft)
    leave_queue(draft, Draft.Status.SCHEDULED)
    draft.revision += 1
    record_consent(draft, variant, at)
    if at <= timezone.now():
        allow_a_try(draft.chat_id, connection_id=draft.connection_id)
    elif any(piece.media for piece in variant.pieces):
        draft.upload_at = at - UPLOAD_AHEAD


def leave_queue(draft: Draft, status: Draft.Status) -> None:
    """Drop the claim, the timers and any open question."""
    if draft.status == Draft.Status.HELD:
        Hold.objects.for_chat(draft.chat_id).filter(draft=draft, resolved_at=None).update(resolved_at=timezone.now())
    if draft.last_error and draft.connection:
        forget_problem_if_last(draft.connection, leaving=[draft.pk])
    if status == Draft.Status.PUBLISHED != draft.status:
        announce(draft.chat_id, Event.PUBLISHED, draft.pk)
    draft.status = status
    draft.deleted_at = timezone.now() if status == Draft.Status.DELETED else None
    for name, value in OUT_OF_QUEUE.items():
        setattr(draft, name, value)


def recall_copies(draft: Draft, stop: Callable[[Draft], None]) -> None:
    """Take back the copies of which nothing is out, and `stop` any other that is unfinished."""
    for copy in copies_of(draft).select_for_update():
        if copy.claim:
            raise Stale(draft.pk)
        if not is_touched(copy):
            leave_queue(copy, Draft.Status(copy.status))
            take_back(draft, copy)
        elif copy.status not in Draft.FINISHED:
            stop(copy)
            _save(copy)


def back_to_draft(draft: Draft) -> None:
    recall_copies(draft, back_to_draft)
    leave_queue(draft, Draft.Status.DRAFT)
    draft.scheduled_at = None
    keep_times(draft, {})
    draft.revision += 1


def mark_deleted(draft: Draft) -> None:
    """Nothing more of it goes out. An original with a copy that is out ends as published."""
    recall_copies(draft, mark_deleted)
    leave_queue(draft, Draft.Status.DELETED)
    draft.revision += 1
    follow_copies(draft)


def hold(draft: Draft, reason: Hold.Reason, detail: str = "") -> None:
    is_news = draft.status != Draft.Status.HELD or reason != Hold.Reason.CHANGED
    leave_queue(draft, Draft.Status.HELD)
    now, remind_at = timezone.now(), None
    if reason == Hold.Reason.CHANGED and draft.scheduled_at and draft.scheduled_at > now:
        remind_at = draft.scheduled_at - min(_REMIND_AHEAD, (draft.scheduled_at - now) / 2)
    asked = Hold.objects.for_chat(draft.chat_id).create(draft=draft, reason=reason, detail=detail, remind_at=remind_at)
    if is_news:
        announce(draft.chat_id, Event.HELD, asked.pk)


def mark_changed(draft: Draft) -> None:
    """Whatever the user agreed to, this is no longer it."""
    draft.revision += 1
    _accept_changed_source(draft)
    if draft.status in (*Draft.UNDER_WAY, Draft.Status.COPIED):
        hold(draft, Hold.Reason.CHANGED)
    else:
        draft.status = Draft.Status.DRAFT


def _lock_with_original(chat_id: int, draft_id: int) -> tuple[Draft, Draft | None]:
    drafts = Draft.objects.for_chat(chat_id)
    both = drafts.filter(Q(pk=draft_id) | Q(pk=Subquery(drafts.filter(pk=draft_id).values("original"))))
    # Rows are locked in the order in which they come, and an original is older than its copies.
    rows = {row.pk: row for row in both.select_for_update().order_by("pk")}
    if draft_id not in rows:
        raise Draft.DoesNotExist
    return rows.pop(draft_id), next(iter(rows.values()), None)


def _save(draft: Draft) -> None:
    draft.save()
    if not draft.claim:
        outdate_cards(draft.chat_id, draft=draft)


def _accept_changed_source(draft: Draft) -> None:
    """A user who has been told of it, and carries on with the draft, is not asked again."""
    if (question := open_hold(draft)) and question.reason in (Hold.Reason.SOURCE_DELETED, Hold.Reason.SOURCE_EDITED):
        draft.source_waived = True
