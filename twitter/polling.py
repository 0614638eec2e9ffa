"""Reading every watched source, several at a time. The pool's threads do HTTP only; the job's thread writes."""

import logging
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tenants.budget import Allowance
from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater
from tenants.clients.http import request_threads, waiting
from tenants.clients.x.client import MAX_PAGE, MIN_PAGE
from tenants.clients.x.objects import Page
from tenants.context import Context
from tenants.leases import Busy, Held
from tenants.models.tenant import is_working
from tenants.outbox import notify, report_problem
from twitter.cursor import Cursor
from twitter.fetching import UNREADABLE
from twitter.models import TwitterAccount
from twitter.reading import read_free_sources
from twitter.scoring import is_scoring_stuck

logger = logging.getLogger(__name__)

ACCOUNT_TROUBLES = (Reason.SUSPENDED, Reason.PROTECTED, Reason.NOT_FOUND)
GATHER_SECONDS = 1


def poll(context: Context, lease: Held, allowance: Allowance) -> int:
    """Returns the number of new posts. If an account on X failed, raises that after reading the others."""
    due = _due_accounts(context.chat_id)
    free = [account for account in due if not account.is_on_x]
    reads_x = len(free) < len(due)
    if reads_x and context.is_troubled and context.has_model and is_scoring_stuck(context.chat_id):
        reads_x = False
    # Neither kind may use all the time that the other needs.
    with context.deadline.narrowed(context.deadline.remaining / (2 if reads_x else 1)):
        new_items = read_free_sources(context, lease, free)
    if not reads_x:
        return new_items
    if free:
        # The user may have muted some, or stopped, while those were read.
        due = _due_accounts(context.chat_id)
    return new_items + _poll_x(context, lease, allowance, [account for account in due if account.is_on_x])


def left_out_by_x() -> tuple[str, ...]:
    return ("replies", "retweets") if settings.X_EXCLUDE_KEEPS_SELF_REPLIES else ("retweets",)


def _poll_x(context: Context, lease: Held, allowance: Allowance, due: list[TwitterAccount]) -> int:
    run = _Poll(context, lease, allowance, due)
    try:
        run.read_all()
    except ServiceError as error:
        run.error = error
    finally:
        context.record_spend()
    run.record_outcome()
    if run.error:
        raise run.error
    return run.new_posts


def _wanted_accounts(chat_id: int) -> QuerySet[TwitterAccount]:
    return TwitterAccount.objects.for_chat(chat_id).filter(is_working("chat__"), is_paused=False, is_private=False)


def _due_accounts(chat_id: int) -> list[TwitterAccount]:
    due = _wanted_accounts(chat_id).filter(Q(next_poll_at=None) | Q(next_poll_at__lte=timezone.now()))
    return list(due.order_by(F("last_polled_at").asc(nulls_first=True), "pk"))


class _Poll:
    def __init__(self, context: Context, lease: Held, allowance: Allowance, accounts: list[TwitterAccount]) -> None:
        self._context = context
        self._lease = lease
        self._allowance = allowance
        self._queue = deque(Cursor(account) for account in accounts)
        self._in_flight: dict[Future[Page], tuple[Cursor, int]] = {}
        self._up_to_date: list[TwitterAccount] = []
        self._is_stopped = False
        self.new_posts = 0
        self.error: ServiceError | None = None

    def read_all(self) -> None:
        try:
            self._request_pages()
            while self._in_flight:
                for future in self._answered():
                    self._receive(future)
                if self._queue:
                    self._drop_unwanted()
                self._request_pages()
        finally:
            # After a failure some may be left. X bills those too, so the meter has to see them.
            if self._in_flight:
                with waiting():
                    wait(self._in_flight)

    def _answered(self) -> set[Future[Page]]:
        with waiting():
            if self._queue:
                return wait(self._in_flight, return_when=FIRST_COMPLETED).done
            # No account is waiting for a turn, and waking once is cheaper than waking for each answer.
            return wait(self._in_flight, timeout=GATHER_SECONDS).done

    def record_outcome(self) -> None:
        chat_id = self._context.chat_id
        back = [account for account in self._up_to_date if account.trouble]
        with transaction.atomic() if back else nullcontext():
            read = TwitterAccount.objects.for_chat(chat_id).filter(pk__in=[account.pk for account in self._up_to_date])
            read.update(last_polled_at=timezone.now(), next_poll_at=None, last_error="", trouble="")
            for account in back:
                notify(chat_id, "account_back", account_id=account.pk)
        if isinstance(self.error, NeedsUser) or (isinstance(self.error, Refused) and not self._up_to_date):
            report_problem(chat_id, self.error.reason, activity="polling", message=str(self.error))
        elif self._up_to_date:
            self._context.clear_problems(activity="polling")
        self._allowance.tell_user(has_problems=self._context.is_troubled)

    def _request_pages(self) -> None:
        while self._queue and len(self._in_flight) < settings.POLL_THREADS:
            if self._is_stopped or self._allowance.is_spent:
                return
            cursor = self._queue.popleft()
            x_id = cursor.account.x_user_id
            # No size means that the account has had its share for today; its cursor waits for tomorrow.
            if size := self._allowance.take(x_id, most=min(MAX_PAGE, cursor.wanted), least=MIN_PAGE):
                request = {"size": size, "exclude": left_out_by_x(), **cursor.next_request()}
                page = request_threads().submit(self._context.x.timeline, x_id, **request)
                self._in_flight[page] = cursor, size

    def _drop_unwanted(self) -> None:
        """Leave out the accounts that were muted meanwhile, and all of them if the user has stopped."""
        wanted = set(_wanted_accounts(self._context.chat_id).values_list("pk", flat=True))
        self._queue = deque(cursor for cursor in self._queue if cursor.account.pk in wanted)

    def _receive(self, future: Future[Page]) -> None:
        cursor, size = self._in_flight.pop(future)
        try:
            page = future.result()
        except ServiceError as error:
            self._allowance.give_back(cursor.account.x_user_id, size)
            self._failed(cursor.account, error)
            return
        self._allowance.give_back(cursor.account.x_user_id, size - len(page.posts))
        try:
            with self._lease.guarding() if cursor.is_moved_by(page) else nullcontext():
                self.new_posts += cursor.advance(page)
        except Busy:
            raise
        except Exception:
            logger.exception("chat=%s source=%s could not be stored", self._context.chat_id, cursor.account.pk)
            self._failed(cursor.account, TryLater(UNREADABLE))
            return
        if self.new_posts:
            self._context.expect_model_call()
        if cursor.is_finished:
            self._up_to_date.append(cursor.account)
        else:
            self._queue.append(cursor)

    def _failed(self, account: TwitterAccount, error: ServiceError) -> None:
        accounts = TwitterAccount.objects.for_chat(account.chat_id)
        row = accounts.filter(pk=account.pk)
        if error.reason in ACCOUNT_TROUBLES:
            with transaction.atomic():
                row.update(last_polled_at=timezone.now(), last_error=str(error), trouble=error.reason)
                if account.trouble != error.reason:
                    notify(account.chat_id, "account_trouble", account_id=account.pk)
            return
        if not isinstance(self.error, NeedsUser):
            self.error = error
        if isinstance(error, NeedsUser) or error.reason in (Reason.RATE_LIMIT, Reason.OUT_OF_TIME):
            # Not this account's doing: it keeps its place at the front, and the others would fare no better.
            self._is_stopped = True
            row.update(last_error=str(error))
            if isinstance(error, TryLater) and error.retry_at:
                accounts.filter(kind=TwitterAccount.Kind.X).update(next_poll_at=error.retry_at)
        else:
            row.update(last_polled_at=timezone.now(), last_error=str(error))
