"""What tokens cost at a server that reports no cost itself."""

import re
from dataclasses import dataclass
from decimal import Decimal

import httpx

from tenants.errors import InvalidInput

_NUMBER = r"\$?(\d{0,4}[.,]\d{1,6}|\d{1,4})\$?"
_TWO_NUMBERS = re.compile(rf"{_NUMBER}(?: in)?(?:\s*[/;]\s*|,?\s+(?:and\s+)?){_NUMBER}(?: out)?", re.ASCII)


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    tokens_in: Decimal
    tokens_out: Decimal

    @classmethod
    def parse(cls, text: str) -> "Price":
        text = text.strip().lower()
        if text in ("0", "free"):
            return cls(Decimal(0), Decimal(0))
        # Beside a decimal point, a comma can only part the two.
        if not (found := _TWO_NUMBERS.fullmatch(text.replace(",", " ") if "." in text else text)):
            raise InvalidInput("A price is dollars for a million tokens in and out, such as 0.15/0.60, or 0 if free.")
        return cls(*(Decimal(number.replace(",", ".")) for number in found.groups()))

    def __str__(self) -> str:
        return f"{self.tokens_in}/{self.tokens_out}"

    def of(self, tokens_in: int, tokens_out: int) -> Decimal:
        return (tokens_in * self.tokens_in + tokens_out * self.tokens_out) / 1_000_000


# Stands in for a price that is not known. It is high, so that the budget errs towards stopping early.
GUESS = Price(Decimal(5), Decimal(25))


@dataclass(frozen=True)
class Tariff:
    """One model at one address. `given` is the price that somebody typed for it, if any."""

    url: str
    model: str
    given: str = ""

    def cost(self, tokens_in: int, tokens_out: int, *, cached: int = 0) -> Decimal | None:
        """At this moment's price, since some change by the hour. None if there is no known price."""
        if self.given:
            return Price.parse(self.given).of(tokens_in, tokens_out)
        # Every provider in the table is on https, so a local server never pays for loading it.
        if not self.url.lower().startswith("https://"):
            return None
        # This reads the table that came with the package. Only its `UpdatePrices` would use the network.
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=min(cached, tokens_in)
        )
        try:
            # Without the address it would go by the name, and bill a model on the user's own machine.
            return genai_prices.calc_price(usage, self.model, provider_api_url=str(httpx.URL(self.url))).total_price
        except (LookupError, httpx.InvalidURL):
            return None

    @property
    def is_known(self) -> bool:
        return self.cost(1, 1) is not None
