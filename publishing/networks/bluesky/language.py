"""A post's language. Bluesky's feeds and search filter by it, and its server sets none."""

import re
from collections import Counter

import regex

from publishing.text.links import without_links
from tenants.clients.bluesky.xrpc import Json

LANGUAGE = r"[a-z]{2,3}(-[A-Za-z]{2,4})?"


def usual_language(posts: list[Json]) -> str:
    """The one that most of these records state, or else English."""
    stated = (code for post in posts if isinstance(post.get("langs"), list) for code in post["langs"][:1])
    counts = Counter(code for code in stated if isinstance(code, str) and re.fullmatch(LANGUAGE, code))
    return max(counts, key=counts.__getitem__, default="en")


def languages_of(text: str, language: str) -> list[str]:
    """English is also what nobody chose. On text in another script it would hide the post from its readers."""
    words = without_links(text)
    is_other_script = len(regex.findall(r"\p{L}", words)) > 2 * len(regex.findall(r"\p{Latin}", words))
    return [] if language == "en" and is_other_script else [language]
