"""Connections on which one deadline covers a whole exchange. A plain timeout starts again with every byte."""

import ssl
from collections.abc import Callable
from typing import Any

import httpcore

# A timeout of zero would make the socket non-blocking, which fails in another way.
_SHORTEST_WAIT = 0.001
_WRITE_BYTES = 2**14


class TimedStream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, seconds_left: Callable[[], float]) -> None:
        self._stream = stream
        self._seconds_left = seconds_left

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._left(httpcore.ReadTimeout, timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        # In pieces, or a peer that reads slowly would start the timeout again and again.
        for start in range(0, len(buffer), _WRITE_BYTES):
            self._stream.write(buffer[start : start + _WRITE_BYTES], self._left(httpcore.WriteTimeout, timeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, self._left(httpcore.ConnectTimeout, timeout))
        return TimedStream(secured, self._seconds_left)

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def _left(self, expired: type[httpcore.TimeoutException], timeout: float | None) -> float:
        if (seconds := self._seconds_left()) < _SHORTEST_WAIT:
            raise expired
        return min(seconds, timeout or seconds)
