"""What is held or failing. The front page counts each kind, and the lists filter by the same conditions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter
from typing import Any

from django.db.models import Case, Exists, Model, OuterRef, Q, QuerySet, When
from django.http import HttpRequest
from django.utils import timezone
from django_q.models import Failure

from contentbot.admin import words
from contentbot.admin.columns import list_url
from contentbot.admin.permissions import may_view
from contentbot.admin.stopped import why_stopped
from contentbot.cron.models import Alert, CycleRun
from contentbot.ops.alerts import CYCLE
from publishing.models import Attempt, Draft, Hold, Video
from publishing.schedule.pricing import held_back
from publishing.standing import STILL_STANDS
from tenants.billing import budget, ledger
from tenants.clients.x.client import MIN_PAGE
from tenants.models import Charge, Notice, Problem, Tenant
from tenants.models.tenant import is_working

# A row can outlast its trouble: nothing clears it while its user is stopped.
_AT_WORK = is_working("chat__")
_ENABLED = Q(chat__is_active=True)
OPEN_HOLD = _ENABLED & Q(resolved_at=None)
DELAYED = _AT_WORK & Q(due_at__isnull=False, status=Draft.Status.SCHEDULED) & ~Q(last_error="")
IN_DOUBT = Q(outcome=Attempt.Outcome.UNKNOWN) & ~Q(part__delivery__status__in=Draft.FINISHED)
FAILING_SOURCE = _AT_WORK & Q(is_paused=False) & ~Q(last_error="")
BLOCKED_USER = Q(blocked_at__isnull=False, is_active=True)
# The gravest first.
_TITLES = {
    Problem.Kind.SERVICE: "Problems that a user has to fix",
    Problem.Kind.STALL: "Work that has stalled",
    Problem.Kind.DELAY: "Drafts delayed",
    Problem.Kind.SOURCE: "Sources that cannot be read",
    Problem.Kind.MENTIONS: "Mentions that are not being read",
    Problem.Kind.VIDEO: "Videos that are slow",
    Problem.Kind.WEBHOOK: "Webhooks that are failing",
}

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

    @property
    def rows(self) -> QuerySet[Any]:
        # Unordered, so that the database is free to use the index for the condition.
        return self.model._default_manager.order_by().filter(self.condition)

    def explained(self, rows: QuerySet[Any]) -> list[tuple[Model, str]]:
        why = attrgetter(self.why) if isinstance(self.why, str) else self.why
        return [(row, why(row)) for row in rows.select_related().order_by("-pk")[:EXAMPLES]]

    def find(self) -> Trouble | None:
        found = sorted(self.rows.values_list("pk", flat=True)[: MAX_COUNT + 1], reverse=True)
        if not found:
            return None
        return Trouble(
            title=self.title,
            count=f"{MAX_COUNT}+" if len(found) > MAX_COUNT else str(len(found)),
            url=list_url(self.model, **self.filters),
            examples=self.explained(self.rows.filter(pk__in=found[:EXAMPLES])),
        )


def failing_cycle() -> Q:
    """A user's last cycle, unless they have had no work for a while."""
    is_last = ~Q(Exists(CycleRun.unscoped.filter(chat=OuterRef("chat"), pk__gt=OuterRef("pk"))))
    return _AT_WORK & Q(ok=False, started_at__gte=timezone.now() - 2 * CYCLE) & is_last


def to_fix() -> Q:
    """The problems that still stand. While a user is stopped, only their keys and webhooks count."""
    has_money_again = Q(reason=budget.REACHED, chat__in=_within_budget_again())
    counts = _AT_WORK | (_ENABLED & Q(kind__in=[Problem.Kind.SERVICE, Problem.Kind.WEBHOOK]))
    return counts & STILL_STANDS & ~Q(reason=budget.WARNING) & ~has_money_again


def _within_budget_again() -> list[int]:
    """Those who were told that their budget was used up, and have since raised it or begun a new month."""
    told = Problem.unscoped.filter(reason=budget.REACHED).values("chat")
    charges = Charge.unscoped.filter(chat__in=told, day__gte=ledger.today().replace(day=1))
    spent = ledger.totals_by(charges, "chat_id")
    return [
        user.pk
        for user in Tenant.objects.filter(pk__in=told)
        # The first test asks nothing of the database, and settles most.
        if user.monthly_limit - spent.get(user.pk, 0) >= MIN_PAGE * ledger.x_price("post_read")
        and not budget.Allowance(user, held_back=held_back(user.pk)).is_spent
    ]


def standing_problems() -> QuerySet[Problem]:
    """Those that keep a user from counting as working, the gravest first."""
    gravity = Case(*(When(kind=kind, then=place) for place, kind in enumerate(_TITLES)))
    return Problem.unscoped.filter(to_fix()).order_by(gravity, "-pk")


def in_trouble() -> Q:
    return Q(pk__in=Problem.unscoped.filter(to_fix()).values("chat"))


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
    yield Kind("Posts whose outcome is unknown", Attempt, "error", IN_DOUBT, {"state": "in doubt"})
    standing = to_fix()
    for kind, title in _TITLES.items():
        yield Kind(title, Problem, "in_words", standing & Q(kind=kind), {"state": "to fix", "kind__exact": kind})
    yield Kind("Users who have blocked the bot", Tenant, why_stopped, BLOCKED_USER, {"state": "blocked"})
    yield Kind("Users whose last cycle failed", CycleRun, words.errors, failing_cycle(), {"state": "still failing"})
    yield plain("Videos failed in the last day", Video, "error", status__exact="failed", confirmed_at__gte=since)
    yield plain("Messages undelivered in the last day", Notice, "error", status__exact="failed", created_at__gte=since)
    yield plain(
        "Queue tasks failed in the last day",
        Failure,
        lambda _: "Its error is in the log, under its name.",
        stopped__gte=since,
    )
