"""What is held or failing. The front page counts each kind, and the lists filter by the same conditions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter
from typing import Any

from django.db.models import Exists, Model, OuterRef, Q, QuerySet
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
from publishing.models import Attempt, Delivery, Draft, Hold, Inbox, Video
from publishing.schedule.pricing import held_back
from tenants.billing import budget, ledger
from tenants.clients.x.client import MIN_PAGE
from tenants.models import Charge, Credential, Notice, Problem, Stall, Tenant
from tenants.models.tenant import is_working
from tenants.scoping import TenantOwned
from twitter.models import Item, Source
from twitter.polling.readers import BILLED

# A row can outlast its trouble: nothing clears it while its user is stopped, or once the work that met it is gone.
_AT_WORK = is_working("chat__")
_ENABLED = Q(chat__is_active=True)


def _with(model: type[TenantOwned], *conditions: Q, **fields: object) -> Q:
    return Q(Exists(model.unscoped.filter(*conditions, chat=OuterRef("chat"), **fields)))


OPEN_HOLD = _ENABLED & Q(resolved_at=None)
DELAYED = _AT_WORK & Q(due_at__isnull=False, status=Draft.Status.SCHEDULED) & ~Q(last_error="")
IN_DOUBT = Q(outcome=Attempt.Outcome.UNKNOWN) & ~Q(part__delivery__status__in=Draft.FINISHED)
_HAS_NEW_X_KEYS = _with(Credential, connection__is_reader=True, saved_at__gt=OuterRef("chat__last_cycle_at"))
_MAY_BE_MENDED = Q(kind__in=BILLED, trouble="") & _HAS_NEW_X_KEYS
FAILING_SOURCE = _AT_WORK & Q(is_paused=False) & ~Q(last_error="") & ~_MAY_BE_MENDED
UNREAD_INBOX = _AT_WORK & Q(is_told=True, connection__disconnected_at=None)
FAILING_WEBHOOK = _ENABLED & Q(is_failing=True, token__revoked_at=None)
BLOCKED_USER = Q(blocked_at__isnull=False, is_active=True)
_RENDERING = Q(status=Video.Status.GENERATING)
STALLED = (_AT_WORK & Q(is_told=True)) & (
    (Q(kind=Stall.Kind.SOURCE) & _with(Source, pk=OuterRef("object_id"), is_paused=False))
    | (Q(kind=Stall.Kind.DRAFT) & _with(Delivery, pk=OuterRef("object_id"), status__in=Draft.QUEUED))
    | (Q(kind=Stall.Kind.VIDEO) & _with(Video, _RENDERING, pk=OuterRef("object_id")))
    | (Q(object_id=0) & _with(Item, Item.UNFINISHED | Q(wants_draft=True)))
)
_NO_LONGER_MATTERS = (Q(activity="polling") & ~_with(Source, kind__in=BILLED, is_paused=False)) | (
    Q(activity="videos") & ~_with(Video, _RENDERING)
)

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
    is_last = ~_with(CycleRun, pk__gt=OuterRef("pk"))
    return _AT_WORK & Q(ok=False, started_at__gte=timezone.now() - 2 * CYCLE) & is_last


def to_fix() -> Q:
    """The problems that still stand."""
    has_money_again = Q(reason=budget.REACHED, chat__in=_within_budget_again())
    return _ENABLED & ~Q(reason=budget.WARNING) & ~has_money_again & ~_NO_LONGER_MATTERS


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


def of_users() -> list[Kind]:
    """The troubles that keep a user from counting as working, the gravest first."""
    return [
        Kind("Problems that a user has to fix", Problem, "message", to_fix(), {"state": "to fix"}),
        Kind("Work that has stalled", Stall, "cause", STALLED, {"state": "stalled"}),
        Kind("Drafts delayed", Delivery, "last_error", DELAYED, {"trouble": "delayed"}),
        Kind("Sources that cannot be read", Source, "last_error", FAILING_SOURCE, {"state": "failing"}),
        Kind("Mentions that are not being read", Inbox, "last_error", UNREAD_INBOX, {"state": "failing"}),
        Kind("Webhooks that are failing", Webhook, "last_error", FAILING_WEBHOOK, {"state": "failing"}),
    ]


def in_trouble() -> Q:
    return Q(*(Q(pk__in=kind.rows.values("chat")) for kind in of_users()), _connector=Q.OR)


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
    yield from of_users()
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
