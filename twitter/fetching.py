"""Many requests to free sources at once, within each host's limits. Threads do HTTP only; the job's thread writes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from typing import TypeVar

from tenants import throttles
from tenants.clients.errors import ServiceError, TryLater
from tenants.clients.http import request_threads, waiting
from twitter.sources.base import Pace
from twitter.sources.web import NotAsked, Web

logger = logging.getLogger(__name__)

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

AT_ONCE = 32
AT_ONCE_TO_A_HOST = 10
_GATHER_SECONDS = 1


def within_limits(
    web: Web, calls: Mapping[Key, tuple[Pace, Callable[[], Result]]]
) -> Iterator[dict[Key, Result | ServiceError]]:
    """Make the calls, in order, and yield their outcomes a few at a time. Each fails alone."""
    by_pace = defaultdict(list)
    for key, (pace, _) in calls.items():
        by_pace[pace].append(key)
    refused: dict[Key, Result | ServiceError] = {}
    for pace, keys in by_pace.items():
        granted = throttles.take(_limit_of(pace), len(keys), limit=pace.fetches, seconds=pace.seconds)
        refused |= dict.fromkeys(keys[granted:], NotAsked(pace.host))
    if refused:
        yield refused

    queue = [key for key in calls if key not in refused]
    running: dict[Future[Result | ServiceError], Key] = {}
    while queue or running:
        busy = Counter(calls[key][0].host for key in running.values())
        for key in list(queue):
            pace, call = calls[key]
            if len(running) < AT_ONCE and busy[pace.host] < AT_ONCE_TO_A_HOST:
                busy[pace.host] += 1
                queue.remove(key)
                running[request_threads().submit(_outcome, call, pace.host)] = key
        with waiting():
            # With nothing left to start, waking once is cheaper than waking for each answer.
            done = wait(running, _GATHER_SECONDS, return_when=FIRST_COMPLETED if queue else ALL_COMPLETED).done
        if done:
            yield {running.pop(future): future.result() for future in done}
    for host, until in web.resting.items():
        throttles.use_up(_limit_of(Pace(host)), until=until)


def _limit_of(pace: Pace) -> str:
    return f"{pace.purpose or 'host'}:{pace.host[-90:]}"


def _outcome(call: Callable[[], Result], host: str) -> Result | ServiceError:
    try:
        return call()
    except ServiceError as error:
        return error
    except Exception:
        logger.exception("Reading from %s crashed", host)
        return TryLater("Its server sent something that I could not read.")
