"""Reading mentions and telling the user of them. Nothing here answers one: see `publishing.mentions.answering`."""

from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from publishing.accounts.connecting import refresh_limits
from publishing.delivery.surprises import as_service_error
from publishing.mentions.inboxes import open_inboxes
from publishing.models import Inbox, Mention
from publishing.networks import publisher_of, rules_of
from publishing.schedule.pricing import held_back
from tenants import problems
from tenants.billing.budget import DAILY_SHARE, MIN_DAILY_POSTS, Allowance, warn_if_near_limit
from tenants.clients.errors import NeedsUser, ServiceError
from tenants.clients.x.client import MAX_PAGE, MIN_PAGE
from tenants.connections import Accounts
from tenants.context import Context, Stopped
from tenants.models import Notice, Problem
from tenants.outbox import notify
from tenants.runtime.leases import Busy, Held
from twitter.digests.gathering import is_quiet_now

MENTIONS = "mentions"
_PAGES_A_CYCLE = 5
_TELL_OF_OUTAGE_AFTER = timedelta(hours=3)
# An account that hangs leaves the rest of the time to the others.
_SECONDS_AN_ACCOUNT = 30


def collect_mentions(context: Context, lease: Held) -> int:
    """Read each inbox and tell of what is new. Returns how many were told of, or raises the first failure."""
    accounts, failures = Accounts(context.tenant), []
    for inbox in open_inboxes(context.chat_id).order_by("pk"):
        inbox.connection = accounts[inbox.connection_id]
        try:
            with context.deadline.narrowed(_SECONDS_AN_ACCOUNT):
                _read(context, lease, inbox)
        except (Stopped, Busy):
            raise
        except Exception as error:
            _note_trouble(inbox, str(as_service_error(error)), needs_user=isinstance(error, NeedsUser))
            if not isinstance(error, NeedsUser):
                failures.append(error)
    told = _tell(context, lease)
    if failures:
        raise failures[0]
    return told


def note_unread(chat_id: int, cause: str) -> None:
    """Record that no inbox of the user's has had its turn. They are told if that lasts."""
    for inbox in open_inboxes(chat_id).select_related("connection__chat"):
        _note_trouble(inbox, cause)


def mentions_in(chat_id: int, group: int) -> QuerySet[Mention]:
    told = Mention.objects.for_chat(chat_id).filter(group=group).exclude(author="")
    return told.select_related("connection").order_by("connection", "posted_at", "-pk")


def hold_if_quiet(notice: Notice) -> bool:
    """Take back a message that was delayed into quiet hours, or until its user stopped, and say so."""
    if notice.chat.is_working and not is_quiet_now(notice.chat):
        return False
    Mention.objects.for_chat(notice.chat_id).filter(group=notice.data["group"]).update(group=None)
    return True


def _read(context: Context, lease: Held, inbox: Inbox) -> None:
    connection = inbox.connection
    price, publisher = rules_of(connection).mention_price(), publisher_of(context, connection)
    # This is the one regular call that an account makes, so once a day its settings are read with it.
    if context.previous_cycle_at and context.previous_cycle_at.date() != timezone.now().date():
        with suppress(ServiceError):
            refresh_limits(publisher)
    for _ in range(_PAGES_A_CYCLE):
        context.check_wanted()
        if not (most := _affordable(context, inbox, price) if price else MAX_PAGE):
            return
        page = publisher.mentions(inbox.cursor, since=inbox.since, most=most)
        for mention in page.mentions:
            mention.connection = connection
        with lease.guarding():
            # The user may have turned it off meanwhile.
            if not _row(inbox).update(cursor=page.cursor):
                return
            Mention.objects.for_chat(context.chat_id).bulk_create(page.mentions, ignore_conflicts=True)
            if context.is_troubled:
                _note_read(inbox, has_more=page.has_more)
        inbox.cursor = page.cursor
        if price and page.mentions:
            context.record_spend()
            warn_if_near_limit(context.tenant)
        if not page.has_more:
            return


def _affordable(context: Context, inbox: Inbox, price: Decimal) -> int:
    """How many may be paid for now. Strangers decide how many there are, so a day gets only a share of the budget."""
    if context.tenant.restored_at or not _row(inbox).exists():
        return 0
    context.record_spend()
    dollars = Allowance(context.tenant, held_back=held_back(context.chat_id)).dollars
    stored = Mention.objects.for_chat(context.chat_id).filter(connection=inbox.connection)
    read_lately = stored.filter(received_at__gt=timezone.now() - timedelta(days=1)).count()
    left_today = max(MIN_DAILY_POSTS, int(dollars * DAILY_SHARE / price)) - read_lately
    if dollars < MIN_PAGE * price:
        _note_trouble(inbox, "Your budget does not cover them. Raise it in /settings, or wait for next month.")
    elif left_today < MIN_PAGE:
        _note_trouble(inbox, "They have had today’s share of your budget. A higher budget reads more a day.")
    else:
        return min(left_today, int(dollars / price))
    return 0


@transaction.atomic
def _note_trouble(inbox: Inbox, error: str, *, needs_user: bool = False) -> None:
    """Tell once: at once if only the user can mend it, and otherwise if it lasts."""
    if not _row(inbox).exists():
        return
    account = inbox.connection
    problem = problems.note(inbox.chat_id, Problem.Kind.MENTIONS, account.pk, about=str(account), message=error)
    is_due = (needs_user or timezone.now() - problem.since >= _TELL_OF_OUTAGE_AFTER) and not is_quiet_now(account.chat)
    is_known = problems.service_problems(inbox.chat_id).filter(activity=account.activity).exists()
    if is_due and not is_known and problems.is_news(problem):
        notify(inbox.chat_id, "mentions_stopped", connection_id=account.pk, error=error)


def _note_read(inbox: Inbox, *, has_more: bool) -> None:
    problem = problems.problems_of(inbox.chat_id, Problem.Kind.MENTIONS).filter(subject=inbox.connection_id)
    problem.filter(told_at=None).delete()
    # Not before it has caught up, or a backlog that is read at the budget's pace would be news every day.
    if has_more or is_quiet_now(inbox.connection.chat):
        problem.update(message="")
    elif problem.delete()[0]:
        notify(inbox.chat_id, "mentions_back", connection_id=inbox.connection_id)


def _tell(context: Context, lease: Held) -> int:
    untold = Mention.objects.for_chat(context.chat_id).filter(group=None)
    if is_quiet_now(context.tenant) or not (first := untold.order_by("pk").first()):
        return 0
    context.check_wanted()
    with lease.guarding():
        notify(context.chat_id, MENTIONS, group=first.pk)
        return untold.update(group=first.pk)


def _row(inbox: Inbox) -> QuerySet[Inbox]:
    return Inbox.objects.for_chat(inbox.chat_id).filter(pk=inbox.pk)
