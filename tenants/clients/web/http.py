"""Connections shared by every client in a process, and the meaning of a failed exchange."""

import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any

import httpcore
import httpx

from tenants.clients.errors import OutcomeUnknown, ServiceError, TryLater
from tenants.clients.web.transport import CUT_SHORT, MAX_REPLY_BYTES, NEVER_SENT, ReplyTooLarge, Transport

_USUAL_HEADERS = {"Accept": "*/*", "User-Agent": f"python-httpx/{httpx.__version__}"}

# What a thread lets go of while it waits: see tenants.runtime.db_pool.
while_waiting: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar("while_waiting", default=nullcontext)

# One connection to a transport. A single big pool rescans all its connections on every request.
_idle: defaultdict[str, deque[Transport]] = defaultdict(deque)
os.register_at_fork(after_in_child=_idle.clear)


def waiting() -> AbstractContextManager[None]:
    return while_waiting.get()()


@cache
def request_threads() -> ThreadPoolExecutor:
    """For HTTP alone. Shared, because starting threads is dear. It grows on demand, so nobody waits for a thread."""
    return ThreadPoolExecutor(sys.maxsize, thread_name_prefix="request")


os.register_at_fork(after_in_child=request_threads.cache_clear)


def unanswered(message: str, *, writes: bool) -> ServiceError:
    return OutcomeUnknown(message) if writes else TryLater(message)


@contextmanager
def connection(service: str, *, writes: bool = False) -> Iterator[Transport]:
    """For an address in the operator's settings. It keeps no cookie, so none passes between users."""
    try:
        transport = _idle[service].pop()
    except IndexError:
        transport = Transport()
    # Errors can quote the address, which for Telegram holds the token: neither text nor cause is passed on.
    try:
        with waiting():
            yield transport
    except NEVER_SENT:
        raise TryLater(f"{service} could not be reached.") from None
    except ReplyTooLarge:
        raise unanswered(f"{service} sent an answer of over {MAX_REPLY_BYTES // 2**20} MB.", writes=writes) from None
    except (httpcore.TimeoutException, *CUT_SHORT, httpx.HTTPError):
        raise unanswered(f"{service} did not answer.", writes=writes) from None
    finally:
        _idle[service].append(transport)


def send(
    service: str,
    method: str,
    url: str,
    *,
    timeout: float,
    writes: bool = False,
    is_transfer: bool = False,
    headers: Mapping[str, Any] | None = None,
    **content: Any,
) -> httpx.Response:
    """Any answer below 500. `writes` marks a request that must not be blindly repeated.

    `timeout` covers the whole exchange. An upload gets longer for its size, unless it writes: a lease waits on those.
    """
    is_transfer = is_transfer or ("files" in content and not writes)
    with connection(service, writes=writes) as transport:
        request = httpx.Request(method, url, headers={**_USUAL_HEADERS, **(headers or {})}, **content)
        response = transport.exchange(request, seconds=timeout, is_transfer=is_transfer)
    if response.status_code >= 500 or response.status_code == 408:
        raise unanswered(f"{service} is having trouble (error {response.status_code}).", writes=writes)
    return response


def json_body(service: str, response: httpx.Response, *, writes: bool = False) -> dict[str, Any]:
    try:
        body = response.json() if response.content else {}
    except (ValueError, RecursionError):
        body = None
    if isinstance(body, dict):
        return body
    if response.is_success:
        raise unanswered(f"{service} sent an answer that could not be read.", writes=writes)
    return {}
