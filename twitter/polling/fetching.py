"""Many requests to free sources at once, within each host's limits. Threads do HTTP only; the job's thread writes.

A refusal is blamed on the narrowest thing that explains it: one address, then one user's addresses on that host, and
the whole host only when it says so about a request whose address no user chose.
"""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from datetime import datetime, timedelta
from typing import TypeVar

from django.utils import timezone

from tenants.clients.errors import Reason, ServiceError, TryLater
from tenants.clients.web.http import request_threads, waiting
from tenants.runtime import throttles
from twitter.sources.base import Pace
from twitter.sources.web import Caller, NotAsked, Web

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


def within_limits(
    caller: Caller, calls: Calls[Key, Result], *, at_once: int = AT_ONCE
) -> Iterator[dict[Key, Result | ServiceError]]:
    """Make each host's calls in order, and yield their outcomes a few at a time. Each fails alone."""
    allowed = _allowed(caller.chat_id, calls)
    lines: dict[str, deque[Key]] = defaultdict(deque)
    for key in filter(allowed.__contains__, calls):
        lines[calls[key][0].host].append(key)
    running: dict[Future[Result | ServiceError], tuple[Key, Web]] = {}
    busy: Counter[str] = Counter()
    # Each refusal takes one of the host's places for good, so ten of them end this caller's requests to it.
    refusals: dict[str, list[datetime]] = defaultdict(list)
    spent: set[str] = set()
    unused: Counter[Pace] = Counter()
    while True:
        emptied = []
        for host, line in lines.items():
            if len(running) >= at_once:
                break
            places = 0 if host in spent else AT_ONCE_TO_A_HOST - busy[host] - len(refusals[host])
            for _ in range(min(places, len(line), at_once - len(running))):
                key, web = line.popleft(), Web(caller)
                busy[host] += 1
                running[request_threads().submit(_outcome, calls[key][1], web, host)] = key, web
            if not line:
                emptied.append(host)
        for host in emptied:
            del lines[host]
        if not running:
            break
        with waiting():
            # With nothing left to start, waking once is cheaper than waking for each answer.
            done = wait(running, _GATHER_SECONDS, return_when=FIRST_COMPLETED if lines else ALL_COMPLETED).done
        outcomes = {}
        for future in done:
            key, web = running.pop(future)
            outcome, pace = future.result(), calls[key][0]
            outcomes[key] = outcome
            busy[pace.host] -= 1
            if pace.has_one_limit and not pace.purpose and pace.host in web.spent:
                spent.add(pace.host)
                throttles.use_up(_limit_of(pace, caller.chat_id), until=web.spent[pace.host])
            elif web.refused_until:
                refusals[pace.host].append(web.refused_until)
            elif isinstance(outcome, ServiceError) and outcome.reason == Reason.OUT_OF_TIME:
                unused[pace] += 1
        if outcomes:
            yield outcomes

    unasked: dict[Key, Result | ServiceError] = {key: NotAsked(calls[key][0].host) for key in calls.keys() - allowed}
    for host, line in lines.items():
        retry_at = min(*refusals[host], timezone.now() + _LONGEST_REST) if refusals[host] else None
        unasked |= {key: NotAsked(host, retry_at) for key in line}
        unused.update(calls[key][0] for key in line)
    # Others may yet get an answer with those turns.
    for pace, turns in unused.items():
        throttles.give_back(_limit_of(pace, caller.chat_id), turns)
    if unasked:
        yield unasked


def _allowed(chat_id: int, calls: Calls[Key, Result]) -> set[Key]:
    by_pace = defaultdict(list)
    for key, (pace, _) in calls.items():
        by_pace[pace].append(key)
    limits = {pace: _limit_of(pace, chat_id) for pace in by_pace}
    # Two paces may share a host, and so a count. Each round takes at most one of them.
    allowed = set()
    while by_pace:
        this_round = {limits[pace]: pace for pace in by_pace}
        asked = {limit: (len(by_pace[pace]), pace.seconds) for limit, pace in this_round.items()}
        for limit, used in throttles.count_each(asked).items():
            keys = by_pace.pop(pace := this_round[limit])
            allowed.update(keys[: max(0, pace.fetches - (used - len(keys)))])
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
