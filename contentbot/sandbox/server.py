"""A small HTTP/1.1 server.

`http.server` is avoided on purpose: its header parsing costs more than a whole stand-in call, and it cannot
drop a connection on cue or refuse new ones while keeping its port.
"""

import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http.client import responses
from io import BufferedReader

from .wire import Headers, Request, Response

Handler = Callable[[Request], Response | None]  # None closes the connection unanswered

HOST = "127.0.0.1"
BACKLOG = 4096
MAX_LINE = 65536
_DRIP_SECONDS = 0.05


class Server:
    def __init__(self, name: str, handler: Handler) -> None:
        self._name = name
        self._handler = handler
        self._listener = _bind(0)
        self._port: int = self._listener.getsockname()[1]
        self._connections: set[socket.socket] = set()
        self._acceptor: tuple[threading.Thread, socket.socket] | None = None
        self.url = f"http://{HOST}:{self._port}"

    def listen(self) -> None:
        if self._acceptor:
            return
        self._listener.listen(BACKLOG)
        self._listener.setblocking(False)
        alarm, wake = socket.socketpair()
        thread = threading.Thread(target=self._accept, args=(alarm,), name=f"sandbox-{self._name}", daemon=True)
        self._acceptor = thread, wake
        thread.start()

    def refuse(self) -> None:
        """Bound but not listening: connections are refused, and nobody else is given the port."""
        self.close()
        self._listener = _bind(self._port)

    def close(self) -> None:
        if self._acceptor:
            thread, wake = self._acceptor
            self._acceptor = None
            with wake:
                wake.send(b"!")
                thread.join()
        self._listener.close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self, alarm: socket.socket) -> None:
        with alarm, selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(alarm, selectors.EVENT_READ)
            while all(key.fileobj is not alarm for key, _ in selector.select()):
                with suppress(OSError):  # the client gave up while it was queued
                    connection, _ = self._listener.accept()
                    self._connections.add(connection)
                    threading.Thread(target=self._converse, args=(connection,), daemon=True).start()

    def _converse(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rb") as stream, suppress(OSError):
                connection.setblocking(True)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while (request := self._read(stream)) and (response := self._handler(request)):
                    _send(connection, response, with_body=request.method != "HEAD")
                    if request.headers.get("connection", "").lower() == "close":
                        break
        finally:
            self._connections.discard(connection)

    def _read(self, stream: BufferedReader) -> Request | None:
        """None unless a whole request arrives, so a client killed halfway has no effect."""
        try:
            method, target, _ = stream.readline(MAX_LINE).decode("latin-1").split(" ")
            headers = Headers()
            while (line := stream.readline(MAX_LINE)) != b"\r\n":
                name, value = line.decode("latin-1").split(":", 1)
                headers[name.lower()] = value.strip()
            return Request.parse(self._name, method, target, headers, _read_body(stream, headers))
        except ValueError:
            return None


def _bind(port: int) -> socket.socket:
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((HOST, port))
    return listener


def _read_body(stream: BufferedReader, headers: Headers) -> bytes:
    if headers.get("transfer-encoding", "").lower() != "chunked":
        return _read_exactly(stream, int(headers.get("content-length", 0)))
    chunks = []
    while size := int(stream.readline(MAX_LINE).partition(b";")[0], 16):
        chunks.append(_read_exactly(stream, size + 2)[:-2])
    stream.readline(MAX_LINE)
    return b"".join(chunks)


def _read_exactly(stream: BufferedReader, size: int) -> bytes:
    data = stream.read(size)
    if len(data) != size:
        raise ValueError("the body was cut short")
    return data


def _send(connection: socket.socket, response: Response, *, with_body: bool) -> None:
    if drops := round(response.header_seconds / _DRIP_SECONDS):
        padded = replace(response, headers={**response.headers, "x-padding": "." * drops})
        data = _encode(padded, with_body)
        end = data.index(b"\r\n\r\n")
    elif drops := round(response.body_seconds / _DRIP_SECONDS):
        # JSON may end in spaces, so that even a short reply has a byte for every drop.
        body = response.body.ljust(drops) if response.is_json else response.body
        data = _encode(replace(response, body=body), with_body)
        drops, end = min(drops, len(body) * with_body), len(data)
    else:
        connection.sendall(_encode(response, with_body))
        return
    connection.sendall(data[: end - drops])
    for position in range(end - drops, end):
        time.sleep(_DRIP_SECONDS)
        connection.sendall(data[position : position + 1])
    connection.sendall(data[end:])


def _encode(response: Response, with_body: bool) -> bytes:
    lines = [
        f"HTTP/1.1 {response.status} {responses.get(response.status, 'Unknown')}",
        f"content-type: {response.content_type}",
        f"content-length: {len(response.body)}",
        *(f"{name}: {value}" for name, value in response.headers.items()),
        "\r\n",
    ]
    return "\r\n".join(lines).encode("latin-1") + (response.body if with_body else b"")
