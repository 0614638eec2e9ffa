"""Cities, countries and US states, from GeoNames (https://www.geonames.org) under CC BY 4.0. See `build.py`."""

import lzma
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).parent


class City(NamedTuple):
    name: str
    country: str
    state: str
    population: int
    zone: str
    other_names: list[str]  # in folded case


def cities() -> Iterator[City]:
    """Yield every city of 15,000 people or more, without holding them all in memory."""
    with lzma.open(_HERE / "cities.tsv.xz", "rt", encoding="utf-8") as table:
        for line in table:
            name, country, state, population, zone, *other_names = line.rstrip("\n").split("\t")
            yield City(name, country, state, int(population), zone, other_names)


@cache
def regions() -> dict[str, str]:
    """Map codes, such as "FR" and "US-TX", to names."""
    lines = (_HERE / "regions.tsv").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines)
