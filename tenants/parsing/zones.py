"""Finding a time zone from its name, a city, a country or an offset."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from tenants.errors import InvalidInput
from tenants.parsing import places
from tenants.parsing.decoding import strip_invisible

_MAX_CHARACTERS = 100
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+−–-]) ?(\d{1,2})(?:[:.]?(\d\d))?", re.IGNORECASE)
# The tz database has fixed zones for whole hours only. These places keep the other offsets all year.
_PART_HOUR_ZONES = {
    "-9:30": "Pacific/Marquesas",
    "+3:30": "Asia/Tehran",
    "+4:30": "Asia/Kabul",
    "+5:30": "Asia/Kolkata",
    "+5:45": "Asia/Kathmandu",
    "+6:30": "Asia/Yangon",
    "+8:45": "Australia/Eucla",
    "+9:30": "Australia/Darwin",
}
_COUNTRY_NICKNAMES = {
    **dict.fromkeys(("uk", "england", "scotland", "wales", "britain", "great britain", "northern ireland"), "GB"),
    **dict.fromkeys(("us", "usa", "america"), "US"),
    "uae": "AE",
    "korea": "KR",
    "holland": "NL",
    "czech republic": "CZ",
    "turkiye": "TR",
}
# Someone who types EST lives by New York's clock, summer included; the zone of that name never changes.
_ABBREVIATIONS = {
    **dict.fromkeys(("utc", "gmt", "z"), "UTC"),
    **dict.fromkeys(("et", "est", "edt", "eastern"), "America/New_York"),
    **dict.fromkeys(("mt", "mst", "mdt", "mountain"), "America/Denver"),
    **dict.fromkeys(("pt", "pst", "pdt", "pacific"), "America/Los_Angeles"),
    **dict.fromkeys(("akst", "akdt"), "America/Anchorage"),
    **dict.fromkeys(("cet", "cest"), "Europe/Brussels"),
    **dict.fromkeys(("eet", "eest"), "Europe/Athens"),
    **dict.fromkeys(("wet", "west"), "Europe/Lisbon"),
    **dict.fromkeys(("aet", "aest", "aedt"), "Australia/Sydney"),
    **dict.fromkeys(("acst", "acdt"), "Australia/Adelaide"),
    **dict.fromkeys(("nzt", "nzst", "nzdt"), "Pacific/Auckland"),
    "awst": "Australia/Perth",
    "brt": "America/Sao_Paulo",
    "cat": "Africa/Maputo",
    "ct": "America/Chicago",
    "eat": "Africa/Nairobi",
    "hkt": "Asia/Hong_Kong",
    "hst": "Pacific/Honolulu",
    "jst": "Asia/Tokyo",
    "kst": "Asia/Seoul",
    "msk": "Europe/Moscow",
    "pht": "Asia/Manila",
    "pkt": "Asia/Karachi",
    "sast": "Africa/Johannesburg",
    "sgt": "Asia/Singapore",
    "uk": "Europe/London",
    "wat": "Africa/Lagos",
    "wib": "Asia/Jakarta",
}
# Each stands for several zones, of which this is the one most often meant.
_AMBIGUOUS_ABBREVIATIONS = {
    **dict.fromkeys(("cst", "cdt", "central"), "America/Chicago"),
    **dict.fromkeys(("ast", "adt", "atlantic"), "America/Halifax"),
    "bst": "Europe/London",
    "gst": "Asia/Dubai",
    "ist": "Asia/Kolkata",
}
_ADVICE = "Send the nearest large city, like “Lyon, France”, or a zone such as Europe/Paris."


def find_zone(text: str) -> str:
    """Return the IANA name of the zone that `text` describes. Of cities that share a name, the largest wins."""
    text = " ".join(strip_invisible(text).split())
    key = _fold(text) if len(text) <= _MAX_CHARACTERS else ""
    if not key:
        raise InvalidInput(f"That is not a place or a time zone. {_ADVICE}")
    if offset := _OFFSET.fullmatch(text):
        return _zone_at_offset("+" if offset[1] == "+" else "-", int(offset[2]), int(offset[3] or 0))
    if key in _ABBREVIATIONS:
        return _ABBREVIATIONS[key]
    if key in _AMBIGUOUS_ABBREVIATIONS:
        raise InvalidInput(f"“{text}” stands for several time zones. {_ADVICE}")

    by_name = _zone_names()
    if named := by_name.get(text.lower().replace(" / ", "/").replace(" ", "_")):
        return named
    if zone := _zone_of_country(key, text) or _zone_of_city(text):
        return zone
    # Zones are also named after islands, states and towns too small for the table of cities.
    if named := next((name for name in by_name.values() if _fold(name.rpartition("/")[2]) == key), None):
        return named
    raise InvalidInput(f"I don't know a place or time zone called “{text}”. {_ADVICE}")


def is_zone_name(words: str) -> bool:
    return _time_key(words) in _zones_of_times()


def zone_of_time(words: str, own: ZoneInfo) -> tuple[ZoneInfo, str]:
    """Return the zone that a time names, as in "9am EST", and a notice if the name has other meanings."""
    key = _time_key(words)
    year = datetime.now(UTC).year
    # MST in Phoenix, or IST in Dublin, is the writer's own clock. GMT never moves, even in London.
    if key != "gmt" and key.upper() in {datetime(year, month, 1, tzinfo=own).tzname() for month in (1, 7)}:
        return own, ""
    name = _zones_of_times()[key]
    return ZoneInfo(name), f"I took {key.upper()} to mean {name}." if key in _AMBIGUOUS_ABBREVIATIONS else ""


def _time_key(words: str) -> str:
    return re.sub(r"(?: standard| daylight)? time$", "", words.lower().strip("()[] ").replace("_", " "))


@cache
def _zones_of_times() -> dict[str, str]:
    names = {_time_key(key): name for key, name in _zone_names().items()}
    cities = {key.rpartition("/")[2]: name for key, name in names.items() if not key.startswith("etc/")}
    return cities | names | _ABBREVIATIONS | _AMBIGUOUS_ABBREVIATIONS


@cache
def _zone_names() -> dict[str, str]:
    names = files("tzdata").joinpath("zones").read_text("utf-8").split()
    return {name.lower(): name for name in names if "/" in name}


def _zone_at_offset(sign: str, hours: int, minutes: int) -> str:
    if not minutes and hours <= (14 if sign == "+" else 12):
        # Etc/GMT names count westwards, so their sign is the opposite of everybody else's.
        return f"Etc/GMT{'-' if sign == '+' else '+'}{hours}" if hours else "UTC"
    offset = f"{sign}{hours}:{minutes:02}"
    if offset not in _PART_HOUR_ZONES:
        raise InvalidInput(f"No time zone stays at UTC{offset} all year. {_ADVICE}")
    return _PART_HOUR_ZONES[offset]


def _zone_of_country(key: str, text: str) -> str | None:
    code = _country_code(key)
    if code is None:
        return None
    table = files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8")
    zones = [line.split("\t")[2] for line in table.splitlines() if line.startswith(f"{code}\t")]
    if len({_offsets(zone) for zone in zones}) > 1:  # zones that differ only in their history count as one
        raise InvalidInput(f"“{text}” has several time zones. Send the nearest large city.")
    return zones[0] if zones else None


def _offsets(zone: str) -> tuple[timedelta | None, ...]:
    now = datetime.now(UTC)
    return tuple((now + timedelta(days=days)).astimezone(ZoneInfo(zone)).utcoffset() for days in range(0, 365, 30))


def _zone_of_city(text: str) -> str | None:
    name, *regions = (_fold(part) for part in text.split(","))
    readings = [(name, regions)]
    if len(regions) > 1:  # only the USA's states are known, so "London, Ontario, Canada" goes by its country
        readings.append((name, regions[-1:]))
    if not regions:  # the comma is often left out, as in "Austin Texas"
        words = name.split()
        readings += [(" ".join(words[:-n]), [" ".join(words[-n:])]) for n in (1, 2) if len(words) > n]
    candidates = [(name, [_region_codes(region) for region in regions]) for name, regions in readings]
    typed = text.partition(",")[0].strip().casefold()
    wanted = {typed, *(name for name, _ in candidates)}

    found = []
    for city in places.cities():
        own_name = _fold(city.name)
        if own_name not in wanted and wanted.isdisjoint(city.other_names):
            continue
        # Folding every alternative name would take seconds, and the table lists unaccented spellings anyway.
        names = {own_name, *city.other_names}
        if typed in names:
            names.add(_fold(typed))
        codes = {city.country, f"{city.country}-{city.state}"}
        for order, (name, areas) in enumerate(candidates):
            if name in names and all(codes & area for area in areas):
                # Alternative names include old and far-fetched ones, so they count only for a far larger city.
                found.append((-order, city.population * (10 if name == own_name else 1), city.zone))
    return max(found)[2] if found else None


def _region_codes(key: str) -> set[str]:
    """What a word after a city's name can mean: "ca" is both Canada and California."""
    states = (code for code, name in places.regions().items() if "-" in code and key in (code[3:].lower(), _fold(name)))
    return {_country_code(key) or key.upper(), *states}


def _country_code(key: str) -> str | None:
    key = key.removeprefix("the ")
    countries = ((code, name) for code, name in places.regions().items() if "-" not in code)
    named = (code for code, name in countries if _fold(name).removeprefix("the ") == key)
    return _COUNTRY_NICKNAMES.get(key) or next(named, None)


def _fold(name: str) -> str:
    """Drop case, accents and punctuation, so that "São Paulo" equals "sao paulo"."""
    if name.isascii() and name.isalpha():
        return name.lower()
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return " ".join(re.findall(r"[^\W_]+", letters.casefold()))
