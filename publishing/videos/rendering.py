"""A confirmed video: ordered once, watched, downloaded and handed to a draft."""

import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from publishing.delivery.surprises import as_service_error
from publishing.drafts.cards import outdate_cards
from publishing.drafts.edit import create_draft
from publishing.media.attaching import put_on, stored
from publishing.models import Draft, Video
from publishing.reviews.reviewing import schedule_or_submit
from tenants.clients.errors import NeedsUser, OutcomeUnknown, Refused, TryLater
from tenants.connections import Accounts
from tenants.context import Context
from tenants.erasing import unless_erased
from tenants.errors import InvalidInput
from tenants.models import Problem, Tenant
from tenants.outbox import notify
from tenants.problems import clear_problems, end, is_news, note, report_if_lasting

GIVE_UP_AFTER = timedelta(hours=24)
# A video that cannot be asked about may well be finished, and it is paid for.
GIVE_UP_UNHEARD_AFTER = timedelta(days=7)
# HeyGen remembers an idempotency key for 24 hours.
REORDER_WITHIN = timedelta(hours=23)


def check_videos(context: Context) -> int:
    """Returns how many became ready. If one met a failure, raises that after checking the others."""
    ready, failure = 0, None
    for video_id in _generating(context.chat_id):
        try:
            ready += advance(context, video_id)
        except Exception as error:
            failure = failure or error
    if failure:
        raise failure
    return ready


def _generating(chat_id: int) -> list[int]:
    videos = Video.objects.for_chat(chat_id).filter(status=Video.Status.GENERATING)
    return list(videos.order_by("pk").values_list("pk", flat=True))


def advance(context: Context, video_id: int) -> bool:
    """Take one video a step further, and say whether it is now ready."""
    with unless_erased(context.chat_id):
        return _advance(context, video_id)
    return False


def _advance(context: Context, video_id: int) -> bool:
    now = timezone.now()
    longest_wait = timedelta(seconds=max(settings.CYCLE_SECONDS, settings.JOB_SECONDS, context.deadline.remaining))
    row = Video.objects.for_chat(context.chat_id).filter(pk=video_id, status=Video.Status.GENERATING)
    # A wait longer than any that is ever set means that the clock has been put back.
    is_due = Q(next_check_at__lte=now) | Q(next_check_at__gt=now + longest_wait + timedelta(minutes=1))
    due = row.filter(is_due, chat__in=_if_working(context))
    if not due.update(next_check_at=now + timedelta(seconds=context.deadline.remaining)):
        return False
    video = row.get()
    next_check_at, patience = now, GIVE_UP_AFTER
    try:
        is_ready = _fetch(context, video, row) if video.heygen_id else _order(context, video, row)
    except (Refused, InvalidInput) as error:
        _fail(video, row, str(error))
        return False
    except Exception as failure:
        cause = as_service_error(failure)
        row.update(error=str(cause))
        patience = GIVE_UP_UNHEARD_AFTER if video.may_be_ordered else patience
        if isinstance(cause, NeedsUser) and not video.may_be_ordered:
            _fail(video, row, str(cause))
        else:
            report_if_lasting(context.chat_id, cause, activity="videos")
        if isinstance(cause, TryLater) and cause.retry_at:
            next_check_at = min(cause.retry_at, now + longest_wait)
            unordered = Video.objects.for_chat(context.chat_id).filter(heygen_id="", next_check_at__lte=now)
            unordered.update(next_check_at=next_check_at, error=str(cause))
        raise
    else:
        row.update(error="")
        return is_ready
    finally:
        row.update(next_check_at=next_check_at)
        _mind_the_time(video, row, patience)
        outdate_cards(context.chat_id, video=video)


def _if_working(context: Context) -> QuerySet[Tenant]:
    return Tenant.objects.working().filter(pk=context.chat_id)


def _order(context: Context, video: Video, row: QuerySet[Video]) -> bool:
    heygen = context.heygen
    # The idempotency key is only reported to work, so a render that may exist is looked for first.
    heygen_id = heygen.find(video.title) if video.may_be_ordered else None
    if heygen_id is None and video.age < REORDER_WITHIN and _if_working(context).exists():
        row.update(may_be_ordered=True)
        try:
            heygen_id = heygen.create(
                script=video.script,
                look_id=video.look_id,
                voice_id=video.voice_id,
                title=video.title,
                idempotency_key=str(video.idempotency_key),
            )
        except OutcomeUnknown:
            video.may_be_ordered = True
            raise
    row.update(heygen_id=heygen_id or "")
    return False


def _fetch(context: Context, video: Video, row: QuerySet[Video]) -> bool:
    render = context.heygen.status(video.heygen_id)
    clear_problems(context.chat_id, activity="videos")
    if render.failure:
        raise Refused(f"HeyGen could not render it: {render.failure}")
    if not render.video_url:
        return False
    row.update(page_url=render.page_url[:500])
    with tempfile.NamedTemporaryFile() as file:
        context.heygen.download(render.video_url, file)
        with stored(context.chat_id, Path(file.name), is_generated=True) as (media, _), transaction.atomic():
            tenant = context.tenant
            fields: dict[str, Any] = {"origin": Draft.Origin.VIDEO, "origin_key": f"video:{video.pk}"}
            draft = create_draft(tenant, [video.caption], accounts=video.accounts, author=video.author, **fields)
            put_on(draft.parts.get(), [media])
            row.update(status=Video.Status.READY, draft=draft, next_check_at=None, error="")
            connected = {connection.pk for connection in Accounts(tenant).connected}
            if video.publish_at and video.accounts and connected >= set(video.accounts):
                # It is paid for, so it arrives as a draft even if it cannot be scheduled.
                with suppress(InvalidInput):
                    schedule_or_submit(tenant, draft.pk, draft.revision, at=video.publish_at)
            notify(context.chat_id, "draft", draft_id=draft.pk, news="video_ready")
    return True


@transaction.atomic
def _mind_the_time(video: Video, row: QuerySet[Video], patience: timedelta) -> None:
    if video.age > patience:
        _fail(video, row, "HeyGen has not delivered it in over 24 hours. Look at heygen.com before you pay again.")
    if not row.exists():
        end(video.chat_id, Problem.Kind.VIDEO, video.pk)
    elif video.is_slow and is_news(note(video.chat_id, Problem.Kind.VIDEO, video.pk)):
        notify(video.chat_id, "video", video_id=video.pk)


@transaction.atomic
def _fail(video: Video, row: QuerySet[Video], reason: str) -> None:
    if row.update(status=Video.Status.FAILED, error=reason, next_check_at=None):
        notify(video.chat_id, "video", video_id=video.pk)
