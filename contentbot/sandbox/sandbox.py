"""Runs the stand-ins, and passes each request through the log, the hook, latency and faults."""

import logging
import random
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

from .bluesky import Bluesky
from .faults import CHAOS_KINDS, Chaos, Fault, FaultPlan, Kind, Rule
from .gemini import Gemini
from .github import GitHub
from .hacker_news import HackerNews
from .heygen import HeyGen
from .mastodon import Mastodon
from .openai import OpenAI
from .page import ChatPage
from .server import HOST, Server
from .service import Service
from .telegram import Telegram
from .web import Web
from .wire import Refusal, Request, Response, json_response
from .x import X

logger = logging.getLogger(__name__)

SERVICES = ("x", "telegram", "gemini", "openai", "heygen", "web", "bluesky", "mastodon", "github", "hacker_news")
GARBAGE = Response(200, b"<html><body>Something went wrong.</body></html>", "text/html")


class Sandbox:
    def __init__(self) -> None:
        self.x = X()
        self.telegram = Telegram()
        self.gemini = Gemini()
        self.openai = OpenAI()
        self.heygen = HeyGen()
        self.web = Web()
        self.github = GitHub()
        self.hacker_news = HackerNews()
        self.bluesky = Bluesky()
        self.mastodon = Mastodon()
        self._page = ChatPage(self.telegram, self.x, self.bluesky, self.mastodon)
        self._services: dict[str, Service] = {name: getattr(self, name) for name in SERVICES}
        self._servers: dict[str, Server] = {}
        self._log_lock = threading.Lock()
        self._released = threading.Event()
        self.reset()

    def start(self) -> Self:
        self._released = threading.Event()
        for name, service in self._services.items():
            self._servers[name] = Server(name, self._serve)
            service.url = self._servers[name].url
        self._servers["page"] = Server("page", self._page.handle)
        self._page.url = self._servers["page"].url
        for server in self._servers.values():
            server.listen()
        return self

    def stop(self) -> None:
        """Close every port. What was recorded stays readable."""
        self._released.set()
        while self._servers:
            self._servers.popitem()[1].close()
        self.telegram.updates.end_long_poll()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exc_info: object) -> None:
        self.stop()

    def reset(self) -> None:
        """Forget everything but the ports and the operator's keys. Waiting requests are closed, not applied."""
        self._released.set()
        self.requests: list[Request] = []
        self.keep_requests = True
        self.counts: Counter[str] = Counter()
        self.crashes: list[Exception] = []  # raised by a stand-in or a hook, and answered with a 5xx
        self.latency: dict[str, float] = dict.fromkeys(SERVICES, 0.0)
        self.on_request: Callable[[Request, str], object] | None = None
        self.heal()
        for service in self._services.values():
            with service.lock:
                service.reset()
        self._released = threading.Event()

    def environment(self) -> dict[str, str]:
        """The variables that point the product at the sandbox."""
        return {
            "X_API_URL": self.x.url,
            "TELEGRAM_API_URL": self.telegram.url,
            "GEMINI_API_URL": self.gemini.url,
            "HEYGEN_API_URL": self.heygen.url,
            "BLUESKY_API_URL": self.bluesky.url,
            "PLC_API_URL": self.bluesky.url,
            "GITHUB_URL": self.web.url,
            "GITHUB_API_URL": self.github.url,
            "HACKER_NEWS_API_URL": self.hacker_news.url,
            "ALLOW_PRIVATE_HOSTS": HOST,
            "TELEGRAM_BOT_TOKEN": self.telegram.token,
            "X_APP_KEY": self.x.operator_app.key,
            "X_APP_SECRET": self.x.operator_app.secret,
        }

    def settings(self) -> dict[str, str | list[str]]:
        """The same, as the settings of a process that has already read its environment."""
        return {**self.environment(), "ALLOW_PRIVATE_HOSTS": [HOST]}

    def add_site(self) -> str:
        """Serve `web` at one more port, which the product takes for another host. Returns its address."""
        server = self._servers[f"site {len(self._servers)}"] = Server("web", self._serve)
        server.listen()
        return server.url

    def chat_url(self, chat_id: int, user_id: int | None = None) -> str:
        """A page on which a person can play this chat's user, or one of the people in a group."""
        return f"{self._page.url}/chat/{self.telegram.chat(chat_id).id}{f'/as/{user_id}' if user_id else ''}"

    def calls(self, service: str, pattern: str = "") -> list[Request]:
        """The logged requests to one service whose "METHOD /path" contains the pattern."""
        _check_service(service)
        return [call for call in self.requests if call.service == service and re.search(pattern, call.line)]

    def fail(
        self,
        service: str,
        pattern: str,
        kind: Kind,
        times: int | None = 1,
        skip: int = 0,
        caller: int | str | None = None,
        seconds: float | None = None,
    ) -> None:
        """Let `skip` matching requests pass, then break the next `times` (None: all, until `heal`)."""
        _check_service(service)
        self._faults.rules.append(Rule(service, re.compile(pattern), Fault.of(kind, seconds), times, skip, caller))

    def chaos(
        self,
        rate: float,
        seed: int = 0,
        kinds: Sequence[Kind] = CHAOS_KINDS,
        services: Sequence[str] = SERVICES,
        seconds: float = 1.0,
    ) -> None:
        """Break this share of all requests, at random, until `heal`."""
        for service in services:
            _check_service(service)
        self._faults.chaos = Chaos(rate, random.Random(seed), [Fault.of(kind, seconds) for kind in kinds], services)

    def heal(self) -> None:
        self._faults = FaultPlan()

    @contextmanager
    def offline(self, service: str) -> Iterator[None]:
        server = self._servers[service]
        server.refuse()
        try:
            yield
        finally:
            server.listen()

    def _serve(self, request: Request) -> Response | None:
        released = self._released
        service = self._services[request.service]
        try:
            service.identify(request)
            self._log(request)
            response = self._deliver(service, request, released)
        except Exception as error:
            logger.exception("The sandbox failed on %s", request.line)
            self.crashes.append(error)
            response = service.server_error()
        request.uploads = {}
        request.status = response.status if response else None
        return response

    def _log(self, request: Request) -> None:
        with self._log_lock:
            self.counts[request.service] += 1
            if self.keep_requests:
                self.requests.append(request)

    def _deliver(self, service: Service, request: Request, released: threading.Event) -> Response | None:
        self._call_hook(request, "before")
        fault = self._faults.pick(request)
        kind, seconds = (fault.kind, fault.seconds) if fault else (None, 0.0)
        request.fault = kind
        delay = self.latency.get(request.service, 0.0) + (seconds if kind in ("hang", "slow") else 0.0)
        if released.wait(delay) if delay else released.is_set():
            return None
        match kind:
            case "drop" | "hang":
                return None
            case "error":
                return service.server_error()
            case "rate_limit":
                return service.too_many_requests(seconds)
            case "garbage":
                return GARBAGE
            case (status, payload):
                return json_response(payload, int(status))

        try:
            response = service.handle(request)
        except Refusal as refusal:
            response = refusal.response
        request.applied = True
        if not released.is_set():  # a long poll that outlived a reset is none of the next hook's business
            self._call_hook(request, "after")
        match kind:
            case "lose_reply":
                return None
            case "error_after":
                return service.server_error()
            case "garbage_after":
                return GARBAGE
            case "slow_reply" if released.wait(seconds):
                return None
            case "drip":
                return replace(response, body_seconds=seconds)
            case "drip_headers":
                return replace(response, header_seconds=seconds)
            case "nulls" | "malformed":
                return self._faults.spoil(response, all_null=kind == "nulls")
        return response

    def _call_hook(self, request: Request, phase: str) -> None:
        if hook := self.on_request:
            hook(request, phase)


def _check_service(name: str) -> None:
    if name not in SERVICES:
        raise ValueError(f"Unknown service {name!r}; choose from {', '.join(SERVICES)}")
