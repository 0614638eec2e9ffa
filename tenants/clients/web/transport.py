"""The one way to the network, with one deadline and one cap on size for a whole exchange."""

import ssl
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from tenants.clients.web.addresses import Address
from tenants.clients.web.inflating import inflated
from tenants.clients.web.sockets import TimedStream

MAX_REPLY_BYTES = 20 * 2**20
NEVER_SENT = (httpcore.ConnectError, httpcore.ConnectTimeout, httpcore.ProxyError, httpcore.UnsupportedProtocol)
CUT_SHORT = (httpcore.NetworkError, httpcore.ProtocolError, zlib.error)
_SLOWEST_BYTES_PER_SECOND = 100_000
_KEEP_ALIVE_SECONDS = 5

# Says which numbers an address may be reached at, or raises.
AddressPolicy = Callable[[httpx.URL], Sequence[Address]]


class ReplyTooLarge(Exception):
    pass


@cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Transport(httpx.BaseTransport):
    """Carries one request at a time. Without a policy it goes anywhere, through any proxy of the operator's."""

    def __init__(self, policy: AddressPolicy | None = None) -> None:
        self._policy = policy
        self._pools: dict[tuple[str, bytes], httpcore.ConnectionPool] = {}
        self._ends = 0.0

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self.exchange(request, seconds=request.extensions["timeout"]["read"])

    def exchange(
        self,
        request: httpx.Request,
        *,
        seconds: float,
        max_bytes: int = MAX_REPLY_BYTES,
        is_transfer: bool = False,
        write: Callable[[bytes], object] | None = None,
    ) -> httpx.Response:
        """A transfer moves a file, and earns more time for each byte. `write` takes the body of a successful reply."""
        url, earned_by_a_byte = request.url, is_transfer / _SLOWEST_BYTES_PER_SECOND
        self._ends = time.monotonic() + seconds + earned_by_a_byte * int(request.headers.get("content-length", 0))
        request.headers["Accept-Encoding"] = "gzip"
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        outgoing = httpcore.Request(request.method, target, headers=request.headers.raw, content=request.stream)
        with closing(self._pool(url).handle_request(outgoing)) as reply:
            headers, chunks, size = httpx.Headers(reply.headers), reply.iter_stream(), 0
            body: list[bytes] = []
            if not (write and 200 <= reply.status < 300):
                write, max_bytes = body.append, min(max_bytes, MAX_REPLY_BYTES)
            if (declared := headers.get("content-length", "")).isdecimal() and int(declared) > max_bytes:
                raise ReplyTooLarge
            for chunk in inflated(chunks, headers.pop("content-encoding", "")):
                if (size := size + len(chunk)) > max_bytes:
                    raise ReplyTooLarge
                self._ends += earned_by_a_byte * len(chunk)
                write(chunk)
            next(chunks, None)  # a connection is reused only once its reply has been read to the end
        return httpx.Response(reply.status, headers=headers, content=b"".join(body), request=request)

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()

    def _pool(self, url: httpx.URL) -> httpcore.ConnectionPool:
        origin = url.scheme, url.netloc
        if origin not in self._pools:
            self._pools[origin] = httpcore.ConnectionPool(
                ssl_context=tls_context(),
                # A proxy would look the name up again, and might get an answer that the policy never saw.
                proxy=None if self._policy else _proxy_for(url),
                keepalive_expiry=_KEEP_ALIVE_SECONDS,
                network_backend=_Backend(self._policy(url) if self._policy else None, self._seconds_left),
            )
        return self._pools[origin]

    def _seconds_left(self) -> float:
        return self._ends - time.monotonic()


class _Backend(httpcore.SyncBackend):
    """Given addresses that have been checked, it connects only to those. The certificate must still fit the name."""

    def __init__(self, checked: Sequence[Address] | None, seconds_left: Callable[[], float]) -> None:
        self._checked = checked
        self._seconds_left = seconds_left

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        hosts = [host] if self._checked is None else list(map(str, self._checked))
        for tried, each in enumerate(hosts):
            # Often the first address is an IPv6 one that leads nowhere, so it may not use all the time.
            shares = 3 if self._checked is None else min(2, len(hosts) - tried)
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                stream = super().connect_tcp(each, port, max(self._seconds_left() / shares, 0.001))
                if self._seconds_left() > 0:
                    return TimedStream(stream, self._seconds_left)
                stream.close()
        raise httpcore.ConnectError


def _proxy_for(url: httpx.URL) -> httpcore.Proxy | None:
    """Follow HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, which httpx reads only for its own transport."""
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    tls = tls_context() if proxy.url.scheme == "https" else None
    return httpcore.Proxy(str(proxy.url), proxy.raw_auth, ssl_context=tls)
