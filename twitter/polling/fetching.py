"""Many requests to free sources at once, within each host's limits. Threads do HTTP only; the job's thread writes.

A refusal is blamed on the narrowest thing that explains it: one address, then one user's addresses on that host, and
the whole host only when it says so about a request whose address no user chose.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from datetime import datetime, timedelta
from typing import TypeVar

from django.utils import timezone

from tenants.clients.errors import ServiceError, TryLater
from tenants.clients.web.http import request_threads, waiting
from tenants.context import Context
from tenants.runtime import throttles
from twitter.sources.base import Pace
from twitter.sources.web import NotAsked, Web

logger = logging.getLogger(__name__)

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")
Calls = Mapping[Key, tuple[Pace, Callable[[Web], Result]]]

AT_ONCE = 32
AT_ONCE_TO_A_HOST = 10
UNREADABLE = "Its server sent something that I could not read."
_GATHER_SECONDS = 1
# For addresses that were not themselves refused.
_LONGEST_REST = timedelta(hours=1)


def within_limits(context: Context, calls: Calls[Key, Result]) -> Iterator[dict[Key, Result | ServiceError]]:
    """Make the calls, in order, and yield their outcomes a few at a time. Each fails alone."""
    allowed = _allowed(context.chat_id, calls)
    queue = [key for key in calls if key in allowed]
    running: dict[Future[Result | ServiceError], tuple[Key, Web]] = {}
    # Each refusal takes one of the host's places for good, so ten of them end this user's requests to it.
    refusals: dict[str, list[datetime]] = defaultdict(list)
    spent: set[str] = set()
    while True:
        busy = Counter(calls[key][0].host for key, _ in running.values())
        for key in list(queue):
            pace, call = calls[key]
            has_place = busy[pace.host] + len(refusals[pace.host]) < AT_ONCE_TO_A_HOST and pace.host not in spent
            if has_place and len(running) < AT_ONCE:
                busy[pace.host] += 1
                queue.remove(key)
                web = Web(context)
                running[request_threads().submit(_outcome, call, web, pace.host)] = key, web
        if not running:
            break
        with waiting():
            # With nothing left to start, waking once is cheaper than waking for each answer.
            done = wait(running, _GATHER_SECONDS, return_when=FIRST_COMPLETED if queue else ALL_COMPLETED).done
        outcomes = {}
        for future in done:
            key, web = running.pop(future)
            outcomes[key], pace = future.result(), calls[key][0]
            if pace.has_one_limit and not pace.purpose and pace.host in web.spent:
                spent.add(pace.host)
                throttles.use_up(_limit_of(pace, context.chat_id), until=web.spent[pace.host])
            elif web.refused_until:
                refusals[pace.host].append(web.refused_until)
        if outcomes:
            yield outcomes

    unasked: dict[Key, Result | ServiceError] = {}
    for key, (pace, _) in calls.items():
        if key in queue or key not in allowed:
            rests = refusals[pace.host] if key in queue else []
            unasked[key] = NotAsked(pace.host, min(*rests, timezone.now() + _LONGEST_REST) if rests else None)
    if unasked:
        yield unasked


def _allowed(chat_id: int, calls: Calls[Key, Result]) -> set[Key]:
    by_pace = defaultdict(list)
    for key, (pace, _) in calls.items():
        by_pace[pace].append(key)
    allowed = set()
    for pace, keys in by_pace.items():
        granted = throttles.take(_limit_of(pace, chat_id), len(keys), limit=pace.fetches, seconds=pace.seconds)
        allowed.update(keys[:granted])
    return allowed


def _limit_of(pace: Pace, chat_id: int) -> str:
    return f"{pace.purpose}:{chat_id}:{pace.host[-60:]}" if pace.purpose else f"host:{pace.host[-90:]}"


def _outcome(call: Callable[[Web], Result], web: Web, host: str) -> Result | ServiceError:
    try:
        return call(web)
    except ServiceError as error:
        return error
    except Exception:
        logger.exception("Reading from %s crashed", host)
        return TryLater(UNREADABLE)
