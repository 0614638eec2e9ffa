"""One user's job. Each step works from stored state and fails alone."""

import logging
import time
from collections.abc import Callable
from decimal import Decimal
from functools import cache

from django.conf import settings
from django.db import connection
from django.utils import timezone

from contentbot.bot.inbox.listening import Listener
from contentbot.cron import agenda, stalls
from contentbot.cron.models import CycleRun
from publishing.delivery.lines import publish_due
from publishing.mentions.collecting import collect_mentions
from publishing.results.measuring import measure_due
from publishing.results.summary import send_summary_if_due
from publishing.reviews.reviewing import chase
from publishing.schedule.pricing import held_back
from publishing.videos.rendering import check_videos
from publishing.writer.announcements import announce_own_work
from publishing.writer.auto_approve import auto_approve
from publishing.writer.shipping import draft_what_shipped
from tenants.billing.budget import Allowance, OverBudget
from tenants.clients.errors import ServiceError
from tenants.context import Context, Stopped, open_context
from tenants.erasing import unless_erased
from tenants.keys.encryption import CannotDecrypt
from tenants.runtime import leases
from twitter.digests.gathering import make_digest
from twitter.polling.poll import poll
from twitter.ranking import taste
from twitter.ranking.scoring import score_pending
from twitter.sources.x.threads import settle_threads
from twitter.watchlist.overviews import refresh_overviews

logger = logging.getLogger(__name__)

LEASE_MARGIN_SECONDS = 60
# A step that hangs may use only this share of the time left, so the steps after it still run.
STEP_SHARE = 0.5
# The digest is waiting behind it.
AUTO_APPROVE_SECONDS = 30
TO_RANK = ("threads", "items", "low_items")


def run_cycle(chat_id: int, at_start: set[str] | None = None) -> CycleRun:
    """Thread-safe. Raises `leases.Busy` if this user's cycle is already running."""
    if at_start is None:
        at_start = agenda.at_start([chat_id])[chat_id]
    if "due" in at_start:
        # What the user has said comes before a cycle that will publish.
        Listener(chat_id).should_stop()
    started_at, started = timezone.now(), time.monotonic()
    with (
        leases.holding(f"cycle:{chat_id}", seconds=settings.CYCLE_SECONDS + LEASE_MARGIN_SECONDS) as lease,
        open_context(chat_id, seconds=settings.CYCLE_SECONDS, is_unasked=True) as context,
    ):
        context.tenant.change(last_cycle_at=started_at)
        steps = [_run_step(context, name, step) for name, step in _steps(context, lease, at_start).items()]
        run = CycleRun(
            chat_id=chat_id,
            started_at=started_at,
            seconds=time.monotonic() - started,
            ok=all(step["status"] != "failed" for step in steps),
            steps=steps,
        )
        with unless_erased(chat_id):
            run.save()
        stalls.review_after(run, at_start, previous=context.previous_cycle_at)
        return run


def _steps(context: Context, lease: leases.Held, at_start: set[str]) -> dict[str, Callable[[], int]]:
    after_polling = cache(lambda: at_start | agenda.after_polling(context.chat_id))
    context.is_troubled = "trouble" in at_start

    def has(*work: str) -> bool:
        return not after_polling().isdisjoint(work)

    def publish(*, videos: bool) -> int:
        if context.tenant.is_team and not videos:
            chase(context.chat_id)
        if "queue" not in at_start:
            return 0
        return publish_due(context, videos=videos, should_stop=Listener(context.chat_id).should_stop)

    @cache
    def allowance() -> Allowance:
        context.held_back = held_back(context.chat_id) if "queue" in at_start else Decimal(0)
        return Allowance(context.tenant, held_back=context.held_back)

    def approve_briefly() -> int:
        may_want_drafts = has("wanted_drafts") or (has("auto_approves") and has("threads", "items"))
        # With nothing to write, it may still have a problem to clear.
        if not may_want_drafts and not context.is_troubled:
            return 0
        # A slow model would never finish a draft in that time.
        with context.deadline.narrowed(context.deadline.remaining if context.has_slow_model else AUTO_APPROVE_SECONDS):
            return auto_approve(context, lease)

    def learn() -> int:
        refreshed = refresh_overviews(context) if has("overviews") else 0
        return refreshed + (taste.learn(context) if has("feedback") else 0)

    return {
        "publish_drafts": lambda: publish(videos=False),
        "publish_videos": lambda: publish(videos=True),
        "check_videos": lambda: check_videos(context) if "videos" in at_start else 0,
        "poll": lambda: poll(context, lease, allowance()),
        "threads": lambda: settle_threads(context, lease, allowance()) if has("threads") else 0,
        "score": lambda: score_pending(context, lease, allowance()) if has(*TO_RANK) else 0,
        "auto_approve": approve_briefly,
        "digest": lambda: make_digest(context, lease) if has(*TO_RANK) else 0,
        # After the digest, which then need not wait for a slow model.
        **({"announce": lambda: announce_own_work(context, lease)} if "own_work" in at_start else {}),
        **({"shipped": lambda: draft_what_shipped(context, lease)} if context.has_github else {}),
        "learn": learn,
        "summary": lambda: send_summary_if_due(context, lease),
        "mentions": lambda: collect_mentions(context, lease) if "mentions" in at_start else 0,
        "numbers": lambda: measure_due(context) if "numbers" in at_start else 0,
    }


def _run_step(context: Context, name: str, step: Callable[[], int]) -> dict[str, object]:
    started = time.monotonic()
    result: dict[str, object] = {"name": name, "status": "ok", "count": 0, "error": None}
    try:
        if context.tenant.is_working:
            with unless_erased(context.chat_id), context.deadline.narrowed(context.deadline.remaining * STEP_SHARE):
                result["count"] = step()
            context.record_spend()
        else:
            result["status"] = "skipped"
    except (Stopped, OverBudget):
        result["status"] = "skipped"
    except (ServiceError, CannotDecrypt, leases.Busy) as error:
        result |= {"status": "failed", "error": str(error)}
    except Exception as error:
        # A surprise may quote anything, so only the log gets its text.
        logger.exception("chat=%s step=%s crashed", context.chat_id, name)
        result |= {"status": "failed", "error": f"Unexpected {type(error).__name__}; see the log."}
        connection.close_if_unusable_or_obsolete()
    result["seconds"] = round(time.monotonic() - started, 3)
    logger.info(
        "chat=%(chat_id)s step=%(step)s status=%(status)s count=%(count)s seconds=%(seconds)s error=%(error)s",
        {"chat_id": context.chat_id, "step": name, **result},
    )
    return result
