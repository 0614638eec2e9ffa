"""A private feed's address is its password, and the feed often repeats it: in relative links, or in a link to itself.

Whatever in the address looks like a key is taken out of all that is read from there, before any of it is stored. A
link that needs a key is kept encrypted under the address, so only those who watch the feed can open it.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any
from urllib.parse import unquote, urlsplit

from cryptography.fernet import Fernet, InvalidToken

from twitter.sources.base import Entry, Fetched, Profile
from twitter.sources.text import bare_link

OWN_LINK = "own_link"

_KEY_NAME = re.compile(r"key|token|secret|auth(?!or)|pass|pwd|sig|hash|access|session|private|^(k|t|sid|code)$", re.I)
_KEY_FOLDER = re.compile(r"(api|access)?[-_]?(keys?|tokens?|secrets?|auth|private|premium|members?|subscribers?)", re.I)
_PLAIN_NAME = re.compile(r"(feeds?|rss2?|atom|index|podcasts?|posts|blog|all)(\.\w+)?", re.I)
# YouTube's ids look random, and are public.
_PUBLIC_NAMES = ("channel_id", "playlist_id")
_CHANGE_OF_KIND = re.compile(r"(?=[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z])")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}", re.I)
# A private feed may give each link a key of its own, which its address does not have.
_LINKS_OWN_KEY = r"(?:token|key|secret|auth|jwt|sig|signature|password|hash|session)=[\w.%~+/=-]{12,}"
_SHORTEST_KEY = 4
# Anything shorter may be an ordinary word, so it is looked for only in what reads like an address.
_UNMISTAKABLE = 12


class Keys:
    def __init__(self, address: str, *redirects: str) -> None:
        """`address` is the one that the watchers have stored."""
        self._addresses = [address, *redirects]
        keys = {key for each in self._addresses for key in _keys_in(each)}
        patterns = [_pattern_of(key) for key in sorted(keys, key=len, reverse=True)]
        self._pattern = re.compile("|".join([*patterns, _LINKS_OWN_KEY]) if keys else "(?!)", re.I)
        self._cipher = Fernet(base64.urlsafe_b64encode(hashlib.sha256(f"{OWN_LINK} {address}".encode()).digest()))

    def out_of_fetched(self, fetched: Fetched) -> Fetched:
        return replace(fetched, entries=[self.out_of_entry(entry) for entry in fetched.entries])

    def out_of_entry(self, entry: Entry) -> Entry:
        extras = {name: self.out_of_text(value) for name, value in entry.extras.items() if name != OWN_LINK}
        link, whole = self.out_of_link(entry.link), entry.extras.get(OWN_LINK) or entry.link
        if whole != link and not self._is_the_feed(whole):
            extras[OWN_LINK] = self._cipher.encrypt(whole.encode()).decode()
        words = {"title": self.out_of_text(entry.title), "text": self.out_of_text(entry.text)}
        links = {"link": link, "discussion": self.out_of_link(entry.discussion)}
        return entry.model_copy(update={"extras": extras, **links, **words})

    def out_of_profile(self, profile: Profile) -> Profile:
        words = {name: self.out_of_text(getattr(profile, name)) for name in ("handle", "name", "bio")}
        home = urlsplit(profile.page_url or profile.address)
        page = self.out_of_link(profile.page_url) or f"{home.scheme}://{home.netloc}/"
        return profile._replace(page_url=page, **words)

    def out_of_link(self, link: str) -> str:
        """A key in the query is dropped. With one anywhere else, the link is of no use to others."""
        if self._is_the_feed(link):
            return ""
        if not self._pattern.search(link):
            return link
        parts = urlsplit(link)
        query = "&".join(pair for pair in parts.query.split("&") if not self._pattern.search(pair))
        public = parts._replace(query=query).geturl()
        is_feeds_page = any(urlsplit(each).path == parts.path for each in self._addresses) and not query
        return "" if is_feeds_page or self._pattern.search(public) else public

    def out_of_text(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.out_of_text(each) for each in value]
        if not isinstance(value, str) or not self._pattern.search(value):
            return value
        return re.sub(r"\S+", lambda word: self._out_of_word(word[0]), value)

    def put_back(self, own_link: str) -> str:
        """Returns nothing if the address has been lost."""
        with suppress(InvalidToken, ValueError):
            return self._cipher.decrypt(own_link).decode()
        return ""

    def _out_of_word(self, word: str) -> str:
        is_address = "/" in word or "=" in word
        return self._pattern.sub(lambda key: "…" if is_address or len(key[0]) >= _UNMISTAKABLE else key[0], word)

    def _is_the_feed(self, link: str) -> bool:
        """Whatever its scheme or fragment, and whether or not its key looks like one."""
        page, _, query = bare_link(link.partition("#")[0]).partition("?")
        feeds = (bare_link(each).partition("?") for each in self._addresses)
        return any(page == at and {*asks.split("&")} <= {*query.split("&")} for at, _, asks in feeds)


def holds_a_key(address: str) -> bool:
    return any(_keys_in(address))


def without_path(typed: str) -> str:
    """What others may be shown of something that may be a feed's address."""
    host, *rest = re.split(r"[/?#]", typed.partition("://")[2] or typed, maxsplit=1)
    if not any(rest) and "://" not in typed:
        return typed
    return host.rpartition("@")[2] + ("/…" if any(rest) else "")


def _keys_in(address: str) -> Iterator[str]:
    parts = urlsplit(address)
    for folder, segment in pairwise(parts.path.split("/")):
        name = re.sub(r"\.(xml|rss|atom|json|php)$", "", segment)
        is_announced = _KEY_FOLDER.fullmatch(folder) and not _PLAIN_NAME.fullmatch(segment)
        if len(name) >= _SHORTEST_KEY and (is_announced or _looks_random(name)):
            yield name
    for pair in parts.query.split("&"):
        name, _, value = pair.partition("=")
        if value and _KEY_NAME.search(name):
            yield value if len(value) >= _SHORTEST_KEY else pair
        elif name not in _PUBLIC_NAMES and _looks_random(value or name):
            yield value or name


def _looks_random(text: str) -> bool:
    def is_random(piece: str) -> bool:
        digits, changes = sum(map(str.isdigit, piece)), len(_CHANGE_OF_KIND.findall(piece))
        if piece.isdigit():
            return len(piece) >= 12
        is_mixed = changes >= (3 if digits else 4) or (digits >= 5 and len(piece) >= 10)
        return len(piece) >= (16 if digits else 24) or (len(piece) >= 6 and (is_mixed or piece.isupper()))

    return bool(_UUID.search(text)) or any(map(is_random, re.findall(r"[A-Za-z0-9]+", unquote(text))))


def _pattern_of(key: str) -> str:
    """Matches the key however often it has been percent-encoded, but a short one not as part of a longer word."""
    pattern = "".join(map(_spellings, unquote(key)))
    return pattern if len(key) >= _UNMISTAKABLE else rf"(?:(?<![a-z0-9])|(?<=%..))(?-i:{pattern})(?![a-z0-9])"


def _spellings(letter: str) -> str:
    if letter.isascii() and letter.isalnum():
        return letter
    encoded = "".join(f"%(?:25)*{byte:02x}" for byte in letter.encode())
    return f"(?:{re.escape(letter)}|(?i:{encoded}))"
