"""httpx's way to the network, with one deadline and one cap on size for a whole exchange."""

import ssl
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from tenants.clients.inflating import inflated
from tenants.clients.sockets import TimedStream

MAX_REPLY_BYTES = 20 * 2**20
# A request with these extensions moves a file, and earns more time for each byte. Its caller caps the size.
TRANSFER = {"is_transfer": True}
_SLOWEST_BYTES_PER_SECOND = 100_000
_KEEP_ALIVE_SECONDS = 5
_ERRORS: dict[type[Exception], type[httpx.TransportError]] = {
    httpcore.ConnectError: httpx.ConnectError,
    httpcore.ConnectTimeout: httpx.ConnectTimeout,
    httpcore.ProxyError: httpx.ProxyError,
    httpcore.UnsupportedProtocol: httpx.UnsupportedProtocol,
    httpcore.TimeoutException: httpx.TimeoutException,
    httpcore.NetworkError: httpx.NetworkError,
    httpcore.ProtocolError: httpx.ProtocolError,
    zlib.error: httpx.ProtocolError,
}


class ReplyTooLarge(httpx.TransportError):
    pass


class TimedTransport(httpx.BaseTransport):
    """Takes a request's timeout as the time for all of it. It carries one request at a time."""

    def __init__(self, tls: ssl.SSLContext) -> None:
        self._tls = tls
        self._pools: dict[tuple[str, bytes], httpcore.ConnectionPool] = {}
        self._ends = 0.0

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url, is_transfer = request.url, "is_transfer" in request.extensions
        self._ends = time.monotonic() + request.extensions["timeout"]["read"]
        if is_transfer:
            self._earn(int(request.headers.get("content-length", 0)))
        request.headers["Accept-Encoding"] = "gzip"
        outgoing = httpcore.Request(
            request.method,
            httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
            headers=request.headers.raw,
            content=request.stream,
            extensions=request.extensions,
        )
        with _as_httpx_errors():
            reply = self._pool(url).handle_request(outgoing)
        headers = httpx.Headers(reply.headers)
        # httpx reads the body of a redirect by itself.
        is_download = is_transfer and request.method == "GET" and reply.status < 300
        chunks = self._body(reply, headers.pop("content-encoding", ""), is_download=is_download)
        return httpx.Response(reply.status, headers=headers, stream=_Body(chunks, reply.close))

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()

    def _body(self, reply: httpcore.Response, encoding: str, *, is_download: bool) -> Iterator[bytes]:
        chunks, size = reply.iter_stream(), 0
        with _as_httpx_errors():
            for chunk in inflated(chunks, encoding):
                size += len(chunk)
                if is_download:
                    self._earn(len(chunk))
                elif size > MAX_REPLY_BYTES:
                    raise ReplyTooLarge("")
                yield chunk
            next(chunks, None)  # a connection is reused only once its reply has been read to the end

    def _earn(self, size: int) -> None:
        self._ends += size / _SLOWEST_BYTES_PER_SECOND

    def _pool(self, url: httpx.URL) -> httpcore.ConnectionPool:
        origin = url.scheme, url.netloc
        if origin not in self._pools:
            self._pools[origin] = httpcore.ConnectionPool(
                ssl_context=self._tls,
                proxy=_proxy_for(url, self._tls),
                keepalive_expiry=_KEEP_ALIVE_SECONDS,
                network_backend=_Backend(lambda: self._ends - time.monotonic()),
            )
        return self._pools[origin]


class _Backend(httpcore.SyncBackend):
    def __init__(self, seconds_left: Callable[[], float]) -> None:
        self._seconds_left = seconds_left

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        # Each of the host's addresses gets this long, and the first may lead nowhere.
        stream = super().connect_tcp(host, port, max(self._seconds_left() / 3, 0.001))
        if self._seconds_left() <= 0:
            stream.close()
            raise httpcore.ConnectTimeout
        return TimedStream(stream, self._seconds_left)


class _Body(httpx.SyncByteStream):
    def __init__(self, chunks: Iterator[bytes], close: Callable[[], None]) -> None:
        self._chunks = chunks
        self._close = close

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks

    def close(self) -> None:
        self._close()


def _proxy_for(url: httpx.URL, tls: ssl.SSLContext) -> httpcore.Proxy | None:
    """Follow HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, which httpx reads only for its own transport."""
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    return httpcore.Proxy(str(proxy.url), proxy.raw_auth, ssl_context=tls if proxy.url.scheme == "https" else None)


@contextmanager
def _as_httpx_errors() -> Iterator[None]:
    try:
        yield
    except tuple(_ERRORS) as error:
        raise next(ours for theirs, ours in _ERRORS.items() if isinstance(error, theirs))(str(error)) from error
