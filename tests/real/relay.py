"""A relay on loopback, in front of a real server, that loses requests and answers on cue."""

import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real.programs import client

KINDS = (
    "drop",  # closed, not passed on
    "lose_reply",  # passed on, then closed
    "error",  # a 502, not passed on
    "error_after",  # passed on, then a 502
    "delay",  # closed, and passed on only by `deliver_delayed`
)
_PER_HOP = {"host", "connection", "keep-alive", "content-length", "content-encoding", "transfer-encoding"}


@dataclass
class Call:
    method: str
    target: str
    headers: dict
    body: bytes
    fault: str | None = None
    status: int | None = None  # the server's own, if the call reached it

    @property
    def line(self):
        return f"{self.method} {self.target.partition('?')[0]}"


class Relay:
    """Give the product `url` in place of the server's address. Faults are aimed as the sandbox's are."""

    def __init__(self, server_url):
        self.requests = []
        self._server_url, self._rules, self._lock = server_url, [], threading.Lock()

    def __enter__(self):
        self._listener = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._listener.relay = self
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self._listener.shutdown()
        self._listener.server_close()

    def fail(self, pattern, kind, times=1, skip=0):
        """Lets `skip` calls whose "METHOD /path" matches pass, then breaks `times` (None: all, until `heal`)."""
        assert kind in KINDS
        self._rules.append({"pattern": pattern, "kind": kind, "times": times, "skip": skip})

    def heal(self):
        self._rules = []

    def calls(self, pattern=""):
        return [call for call in self.requests if re.search(pattern, call.line)]

    def deliver_delayed(self):
        """Lets the server have the requests that were held up, and returns its replies."""
        return [self.pass_on(call) for call in self.requests if call.fault == "delay" and call.status is None]

    def pass_on(self, call):
        with client(self._server_url) as http:
            reply = http.request(call.method, call.target, headers=call.headers, content=call.body)
        call.status = reply.status_code
        return reply

    def answer(self, call):
        """Returns a status, headers and a body, or None to close the connection."""
        with self._lock:
            self.requests.append(call)
            call.fault = self._pick(call)
        reply = None if call.fault in ("drop", "error", "delay") else self.pass_on(call)
        if call.fault in ("error", "error_after"):
            return 502, {}, b"Bad Gateway"
        return None if call.fault else (reply.status_code, _end_to_end(reply.headers), reply.content)

    def _pick(self, call):
        for rule in self._rules:
            if rule["times"] == 0 or not re.search(rule["pattern"], call.line):
                continue
            if rule["skip"]:
                rule["skip"] -= 1
                continue
            rule["times"] = rule["times"] and rule["times"] - 1
            return rule["kind"]
        return None


class _Handler(BaseHTTPRequestHandler):
    def _relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if answer := self.server.relay.answer(Call(self.command, self.path, _end_to_end(self.headers), body)):
            status, headers, content = answer
            with suppress(OSError):  # the caller may have been killed meanwhile
                self.send_response_only(status)
                for name, value in (*headers.items(), ("content-length", len(content))):
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _relay


def _end_to_end(headers):
    return {name: value for name, value in headers.items() if name.lower() not in _PER_HOP}
