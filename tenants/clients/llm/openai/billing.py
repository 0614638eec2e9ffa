"""Metering what a server's answers cost."""

from dataclasses import replace
from functools import cache

from tenants.clients.llm.openai.failures import Server
from tenants.clients.llm.openai.wire import Tokens
from tenants.clients.llm.prices import GUESS
from tenants.clients.meter import Meter, Usage
from tenants.clients.web import addresses
from tenants.clients.web.guarded import parse_address

SERVICE = "model"


class Billing:
    def __init__(self, server: Server, meter: Meter) -> None:
        self._server = server
        self._tariff = server.tariff
        self._item = server.model[:100]
        self._meter = meter
        self._may_bill = cache(self._is_public_and_keyed)

    def answered(self, tokens: Tokens) -> None:
        """At the cost that was reported, or else by the tariff. A server that may bill never counts as free."""
        read, written, dollars = tokens.read, tokens.written, tokens.dollars
        if dollars is None:
            dollars = self._tariff.cost(read, written, cached=tokens.cached)
        if is_guessed := dollars is None and self._may_bill():
            dollars = GUESS.of(read, written)
        self._meter.add(
            Usage(SERVICE, self._item, tokens_in=read, tokens_out=written, dollars=dollars, is_guessed=is_guessed)
        )

    def lost(self, *, sent: int, seconds: float, cap: int) -> None:
        used = Usage.of_lost_answer(SERVICE, self._item, sent=sent, seconds=seconds, cap=cap)
        self._meter.add(replace(used, dollars=self._tariff.cost(used.tokens_in, used.tokens_out)))

    def _is_public_and_keyed(self) -> bool:
        """One that takes no key has nobody to bill, and one at a private address is somebody's own machine."""
        if not self._server.key:
            return False
        try:
            return any(map(addresses.is_public, addresses.resolve(parse_address(self._server.url).host)))
        except (OSError, UnicodeError):
            return True
