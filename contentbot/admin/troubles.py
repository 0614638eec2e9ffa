"""What is held or failing. The front page counts each kind, and the lists filter by the same conditions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter
from typing import Any

from django.db.models import Model, Q
from django.http import HttpRequest
from django.utils import timezone
from django_q.models import Failure

from contentbot.admin import words
from contentbot.admin.columns import list_url
from contentbot.admin.permissions import may_view
from contentbot.admin.stopped import why_stopped
from contentbot.api.models import Webhook
from contentbot.cron.models import Alert, CycleRun
from contentbot.ops.alerts import CYCLE
from publishing.models import Attempt, Draft, Hold, Inbox, Video
from tenants import budget
from tenants.models import Notice, Problem, Stall, Tenant
from twitter.models import TwitterAccount

OPEN_HOLD = Q(resolved_at=None)
DELAYED_DRAFT = Q(due_at__isnull=False, status=Draft.Status.SCHEDULED) & ~Q(last_error="")
FAILING_ACCOUNT = Q(is_paused=False) & ~Q(last_error="")
TO_FIX = ~Q(reason=budget.WARNING)
UNREAD_INBOX = Q(is_told=True, connection__disconnected_at=None)
IN_TROUBLE = (
    Q(pk__in=Problem.unscoped.filter(TO_FIX).values("chat"))
    | Q(pk__in=Stall.unscoped.filter(is_told=True).values("chat"))
    | Q(pk__in=Inbox.unscoped.filter(UNREAD_INBOX).values("chat"))
)
FAILING_WEBHOOK = Q(is_failing=True, token__revoked_at=None)
BLOCKED_USER = Q(blocked_at__isnull=False)

MAX_COUNT = 99
EXAMPLES = 3
RECENT = timedelta(days=1)


@dataclass(frozen=True)
class Trouble:
    title: str
    count: str
    url: str
    examples: list[tuple[Model, str]]


@dataclass(frozen=True)
class Kind:
    title: str
    model: type[Model]
    why: str | Callable[[Any], str]
    """An attribute of the row, or a function of it."""
    condition: Q
    filters: dict[str, Any]

    def find(self) -> Trouble | None:
        rows = self.model._default_manager.order_by()
        # Unordered, so that the database is free to use the index for the condition.
        found = sorted(rows.filter(self.condition).values_list("pk", flat=True)[: MAX_COUNT + 1], reverse=True)
        if not found:
            return None
        examples = rows.filter(pk__in=found[:EXAMPLES]).select_related().order_by("-pk")
        why = attrgetter(self.why) if isinstance(self.why, str) else self.why
        return Trouble(
            title=self.title,
            count=f"{MAX_COUNT}+" if len(found) > MAX_COUNT else str(len(found)),
            url=list_url(self.model, **self.filters),
            examples=[(row, why(row)) for row in examples],
        )


def troubles(request: HttpRequest) -> list[Trouble]:
    return [trouble for kind in _kinds() if may_view(request, kind.model) and (trouble := kind.find())]


def _kinds() -> Iterator[Kind]:
    def plain(title: str, model: type[Model], why: str | Callable[[Any], str], **lookups: Any) -> Kind:
        return Kind(title, model, why, Q(**lookups), lookups)

    since = (timezone.now() - RECENT).replace(microsecond=0)
    # With no OPERATOR_CHAT_ID nothing deletes an alert, so one that has not been seen again is over.
    lately = (timezone.now() - 2 * CYCLE).replace(microsecond=0)
    yield plain("Open alerts", Alert, words.advice, seen_at__gte=lately)
    yield Kind("Drafts held for their user's answer", Hold, "detail", OPEN_HOLD, {"state": "open"})
    yield Kind("Drafts delayed", Draft, "last_error", DELAYED_DRAFT, {"trouble": "delayed"})
    yield plain("Posts whose outcome is unknown", Attempt, "error", outcome__exact=Attempt.Outcome.UNKNOWN)
    yield Kind("Problems that a user has to fix", Problem, "message", TO_FIX, {"state": "to fix"})
    yield plain("Work that has stalled", Stall, "cause", is_told__exact=True)
    yield Kind("Users who have blocked the bot", Tenant, why_stopped, BLOCKED_USER, {"state": "blocked"})
    yield Kind("Accounts that cannot be read", TwitterAccount, "last_error", FAILING_ACCOUNT, {"state": "failing"})
    yield Kind("Mentions that are not being read", Inbox, "last_error", UNREAD_INBOX, {"state": "failing"})
    yield Kind("Webhooks that are failing", Webhook, "last_error", FAILING_WEBHOOK, {"state": "failing"})
    yield plain("Cycles failed in the last day", CycleRun, words.errors, ok__exact=False, started_at__gte=since)
    yield plain("Videos failed in the last day", Video, "error", status__exact="failed", confirmed_at__gte=since)
    yield plain("Messages undelivered in the last day", Notice, "error", status__exact="failed", created_at__gte=since)
    yield plain(
        "Queue tasks failed in the last day",
        Failure,
        lambda _: "Its error is in the log, under its name.",
        stopped__gte=since,
    )
