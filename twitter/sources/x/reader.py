"""The reader of accounts on X, which bills each user for every profile and post."""

import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext

from django.conf import settings
from django.utils import timezone

from tenants.billing.budget import Allowance
from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater
from tenants.clients.web.http import request_threads, waiting
from tenants.clients.x.client import MAX_PAGE, MIN_PAGE
from tenants.clients.x.objects import Page, User, id_time
from tenants.context import Context
from tenants.problems import report_problem
from tenants.runtime.leases import Busy, Held
from twitter.models import Source, TwitterAccount
from twitter.models.x import KIND
from twitter.polling.fetching import UNREADABLE
from twitter.polling.storing import store_troubles, wanted_sources
from twitter.ranking.scoring import is_scoring_stuck
from twitter.sources.base import LATEST, Fetched, Found, OwnServers, Profile
from twitter.sources.x.cursor import Cursor, entries_of
from twitter.sources.x.handles import find_post_link

logger = logging.getLogger(__name__)

NAMES = {KIND: "X"}
TOPICS = ()
IS_BILLED = True

_ACCOUNT_TROUBLES = {
    Reason.PROTECTED: "It is protected. Follow it from your X account, or remove it.",
    Reason.SUSPENDED: "X has suspended it.",
    Reason.NOT_FOUND: "It has been deleted or deactivated.",
}
_GATHER_SECONDS = 1


def recognises(typed: str) -> bool:
    """X bills each look-up, so its handles are sorted out first, and `Adding` minds their price."""
    return False


def ways_to_watch(words: str, own: OwnServers) -> dict[str, str]:
    """X has no free search."""
    return {}


def find(context: Context, typed: list[str]) -> dict[str, Found | ServiceError]:
    pages = (context.x.users(typed[start : start + MAX_PAGE]) for start in range(0, len(typed), MAX_PAGE))
    found = {user.handle.lower(): (profile_of(user), None) for page in pages for user in page}
    return {each: found.get(each.lower()) or Refused("X has no such account.", Reason.NOT_FOUND) for each in typed}


def profile_of(user: User) -> Profile:
    return Profile(KIND, str(user.id), user.handle, user.name, user.bio, f"https://x.com/{user.handle}")


def share(profile: Profile, first: Fetched | None) -> None:
    """Nothing that is read with a user's keys is shared."""


def latest(
    context: Context, sources: list[Source], allowance: Allowance
) -> Iterator[tuple[Source, Fetched | ServiceError]]:
    for source in sources:
        try:
            if not (size := allowance.take(source.key, most=LATEST, least=MIN_PAGE)):
                raise Refused("The budget does not cover it today.")
            posts = context.x.timeline(int(source.key), size=size, exclude=_left_out()).posts
        except ServiceError as error:
            yield source, error
        else:
            ids = [post.id for post in posts]
            # If they reach back to when watching began, polling can go on from the newest.
            is_whole = ids and id_time(min(ids)) < source.watch_from
            yield source, Fetched(entries_of(source, posts), {"since_id": max(ids)} if is_whole else {})


def poll(context: Context, lease: Held, allowance: Allowance, sources: list[Source]) -> int:
    """A failure that is not one account's own is raised, after the others have been read."""
    if context.is_troubled and context.has_model and is_scoring_stuck(context.chat_id):
        return 0
    run = _Poll(context, lease, allowance, sources)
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


def stored_link(link: str, source: Source) -> str:
    post = find_post_link(link)
    return link if post and (post.handle or "").lower() == source.handle.lower() else ""


def _left_out() -> tuple[str, ...]:
    return ("replies", "retweets") if settings.X_EXCLUDE_KEEPS_SELF_REPLIES else ("retweets",)


class _Poll:
    """Several timelines at a time. The pool's threads do HTTP only; the job's thread writes."""

    def __init__(self, context: Context, lease: Held, allowance: Allowance, sources: list[Source]) -> None:
        self._context = context
        self._lease = lease
        self._allowance = allowance
        self._queue = deque(Cursor(source) for source in sources)
        self._in_flight: dict[Future[Page], tuple[Cursor, int]] = {}
        self._polled: list[int] = []
        self._states: dict[Source, tuple[str, str | None]] = {}
        self._has_read_any = False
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

    def record_outcome(self) -> None:
        chat_id = self._context.chat_id
        Source.objects.for_chat(chat_id).filter(pk__in=self._polled).update(last_polled_at=timezone.now())
        store_troubles(chat_id, self._states)
        if isinstance(self.error, NeedsUser) or (isinstance(self.error, Refused) and not self._has_read_any):
            report_problem(chat_id, self.error.reason, activity="polling", message=str(self.error))
        elif self._has_read_any:
            self._context.clear_problems(activity="polling")
        self._allowance.tell_user(has_problems=self._context.is_troubled)

    def _answered(self) -> set[Future[Page]]:
        with waiting():
            if self._queue:
                return wait(self._in_flight, return_when=FIRST_COMPLETED).done
            # No account is waiting for a turn, and waking once is cheaper than waking for each answer.
            return wait(self._in_flight, timeout=_GATHER_SECONDS).done

    def _request_pages(self) -> None:
        while self._queue and len(self._in_flight) < settings.POLL_THREADS:
            if self._is_stopped or self._allowance.is_spent:
                return
            cursor = self._queue.popleft()
            # No size means that the account has had its share for today; its cursor waits for tomorrow.
            if size := self._allowance.take(cursor.source.key, most=min(MAX_PAGE, cursor.wanted), least=MIN_PAGE):
                request = {"size": size, "exclude": _left_out(), **cursor.next_request()}
                page = request_threads().submit(self._context.x.timeline, int(cursor.source.key), **request)
                self._in_flight[page] = cursor, size

    def _drop_unwanted(self) -> None:
        """Leave out the accounts that were muted meanwhile, and all of them if the user has stopped."""
        wanted = set(wanted_sources(self._context.chat_id).values_list("pk", flat=True))
        self._queue = deque(cursor for cursor in self._queue if cursor.source.pk in wanted)

    def _receive(self, future: Future[Page]) -> None:
        cursor, size = self._in_flight.pop(future)
        source = cursor.source
        try:
            page = future.result()
        except ServiceError as error:
            self._allowance.give_back(source.key, size)
            self._failed(source, error)
            return
        self._allowance.give_back(source.key, size - len(page.posts))
        try:
            with self._lease.guarding() if cursor.is_moved_by(page) else nullcontext():
                self.new_posts += cursor.advance(page)
        except Busy:
            raise
        except Exception:
            self._context.check_wanted()  # an erased user's rows cannot be stored either
            logger.exception("chat=%s source=%s could not be stored", source.chat_id, source.pk)
            self._failed(source, TryLater(UNREADABLE))
            return
        if self.new_posts:
            self._context.expect_model_call()
        if cursor.is_finished:
            self._polled.append(source.pk)
            self._states[source], self._has_read_any = ("", ""), True
        else:
            self._queue.append(cursor)

    def _failed(self, source: Source, error: ServiceError) -> None:
        if error.reason in _ACCOUNT_TROUBLES:
            self._states[source] = _ACCOUNT_TROUBLES[error.reason], error.reason
        else:
            self._states[source] = str(error), None
            self.error = self.error if isinstance(self.error, NeedsUser) else error
        if isinstance(error, NeedsUser) or error.reason in (Reason.RATE_LIMIT, Reason.OUT_OF_TIME):
            # Not this account's doing: it keeps its place at the front, and the others would fare no better.
            self._is_stopped = True
            if isinstance(error, TryLater) and error.retry_at:
                TwitterAccount.objects.for_chat(source.chat_id).update(next_poll_at=error.retry_at)
        else:
            self._polled.append(source.pk)
