"""Telling words that ask for a post from words that are one."""

import re

from publishing.text.links import find_links

_NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_NUMBER = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
_COUNT = re.compile(
    rf"""\b(?:({_NUMBER})[\s-](?:post|part|tweet|toot)s?[\s-]thread
    | thread\s(?:of|in|with)\s({_NUMBER})(?=\s(?:post|part|tweet|toot)s|\s(?:about|on|from)\b|\s*(?:[.,!:]|$))
    | (?:into|in|as|to|make\sit|write)\s({_NUMBER})\s(?:post|part|tweet|toot)s)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_THREAD = re.compile(
    r"(?:^|(?<!not\s)\b(?:an?|into|as)\s(?:[\w-]+\s){0,2})thread\b(?![\s-](?:pool|safe))", re.IGNORECASE
)
_PLEASE = r"(?:please\s|(?:can|could|would)\syou\s(?:please\s)?)?"
_PIECE = r"(?:[\w-]+\s){0,4}(?:post|tweet|toot|thread|announcement)s?"
_REQUEST = re.compile(
    rf"""{_PLEASE}(?:
      (?:write|draft|make|create|compose|generate|give)\s(?:me\s)?{_PIECE}(?:\s(?:about|on|from|of|announcing)\b|:)
    | (?:turn|make|expand|convert)\s(?:this|it|these)\s(?:\w+\s)?(?:into\s)?(?:an?\s){_PIECE}\b )""",
    re.IGNORECASE | re.VERBOSE,
)
# Beside a link, fewer words are enough.
_REQUEST_ABOUT_LINK = re.compile(
    rf"""{_PLEASE}(?:
      (?:write|draft|make|create|compose|turn|expand)\s{_PIECE}\W*$
    | (?:write|post|tweet)\s(?:something\s)?about\b | summari[sz]e\b | announce\b
    | (?:an?\s)?(?:post|tweet|thread)(?:\s(?:about|on|from|of))?(?:\s(?:this|it))?(?:,?\splease)?\W*$ )""",
    re.IGNORECASE | re.VERBOSE,
)
_ADDRESS = re.compile(r"https?://[^\s<>\"“”]+", re.IGNORECASE)


def link_in(text: str) -> str:
    """Return the first link to a page, as typed. Among other words, a bare domain may be only a name."""
    if found := _ADDRESS.search(text):
        link = found[0].rstrip(".,;:!?'’")
        return link.removesuffix(")") if link.count(")") > link.count("(") else link
    is_asked = bool(_REQUEST.match(text.strip()))
    links = (link.url for link in find_links(text))
    return next((url for url in links if "/" in url or url == text.strip() or (is_asked and "www." in url)), "")


def words_beside(text: str, link: str) -> str:
    return re.sub(r"[ \t]+", " ", text.replace(link, "")).strip() if link else text.strip()


def is_request(text: str) -> bool:
    """Whether this is a link alone, or tells the bot to write something."""
    link = link_in(text)
    words = words_beside(text, link)
    return bool(_REQUEST.match(words) or (link and (not words or _REQUEST_ABOUT_LINK.match(words))))


def parts_asked_for(instruction: str) -> int | None:
    if not (found := _COUNT.search(instruction)):
        return None
    number = next(filter(None, found.groups())).lower()
    return int(number) if number.isdecimal() else _NUMBERS.index(number) + 2


def asks_for_thread(instruction: str) -> bool:
    count = parts_asked_for(instruction)
    return bool(_THREAD.search(instruction)) if count is None else count > 1
