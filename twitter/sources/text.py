"""Outside text and links, made fit to store and show."""

import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

from tenants.clients.errors import Refused
from tenants.clients.web.guarded import parse_address
from tenants.parsing.decoding import storable

MAX_TEXT = 4000
MAX_LINE = 300
MAX_LINK = 1000
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A parameter with its value. Names such as `source` mean other things too, so there the value must tell.
_TRACKING = re.compile(
    r"((utm|mtm|pk|itm|ns)_\w+|(fb|g|d|ms|y|tw|tt)cl(k?id)|[gw]braid|igshid|mc_[ce]id|mkt_tok|_hs(enc|mi)|ref_src|xtor"
    r"|at_(medium|campaign)|wt[._]mc(_id)?|cmpid|ncid|ocid)(=.*)?"
    r"|(ref|src|source|from|via|partner|emc|mod|cmp|ito)=(rss|atom|feed)(\b|_).*",
    re.IGNORECASE,
)


def plain(text: object, limit: int = MAX_TEXT) -> str:
    lines = (" ".join(line.split()) for line in _CONTROL.sub("", storable(str(text or "")[: limit * 4])).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()[:limit]


def line(text: object, limit: int = MAX_LINE) -> str:
    return " ".join(plain(text, limit).split())


def web_link(text: object, *, base: httpx.URL | None = None) -> str:
    """An absolute link that is safe to put on a button, or nothing."""
    with suppress(Refused):
        if isinstance(text, str) and text.strip():
            url = parse_address(storable(text.strip()), base=base)
            if len(str(url)) <= MAX_LINK and re.fullmatch(rb"[\w.-]+", url.raw_host):
                return str(url)
    return ""


def without_tracking(link: str) -> str:
    """The rest of the link stays as it was, letter for letter."""
    address, _, fragment = link.partition("#")
    page, _, query = address.partition("?")
    query = "&".join(pair for pair in query.split("&") if not _TRACKING.fullmatch(pair))
    fragment = "" if _TRACKING.fullmatch(fragment) else fragment
    return page + (query and f"?{query}") + (fragment and f"#{fragment}")


@lru_cache(maxsize=64)
def bare_link(link: str) -> str:
    """A link without what varies between copies of it."""
    try:
        parts = urlsplit(without_tracking(link))
    except ValueError:
        return link
    query = urlencode([pair for pair in parse_qsl(parts.query, True) if pair[0] != "ref"])
    page = parts.netloc.lower().removeprefix("www.") + parts.path.rstrip("/")
    return page + (query and f"?{query}") + (parts.fragment and f"#{parts.fragment}")
