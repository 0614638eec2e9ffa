"""The list of subscriptions that feed readers export."""

import re

import listparser

from tenants.errors import InvalidInput
from tenants.parsing.decoding import decode_text
from tenants.runtime.confinement import confined

MAX_BYTES = 5 * 2**20


def is_opml(data: bytes) -> bool:
    # Without its zeros, UTF-16 reads as ASCII.
    return b"<opml" in data[:4096].replace(b"\0", b"").lower()


def feeds_in(data: bytes) -> list[str]:
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"An OPML file can be {MAX_BYTES // 2**20} MB.")
    text = decode_text(data)
    if "<!ENTITY" in text:
        raise InvalidInput("That OPML file declares XML entities, which are not safe to read. Export it again.")
    # An editor may have changed the encoding and left the declaration.
    body = re.sub(r"\A\s*<\?xml[^>]*>", "", text)
    too_costly = InvalidInput("That OPML file takes too much time or memory to read. Export it again.")
    addresses = confined(_addresses, body, too_costly=too_costly)
    if not addresses:
        raise InvalidInput("I found no feeds in that file. Export your subscriptions as OPML, and send that.")
    if not re.search(r"</opml\s*>", body, re.IGNORECASE):
        raise InvalidInput("That OPML file is cut off, so I took nothing from it. Export it again.")
    return addresses


def _addresses(body: str) -> list[str]:
    parsed = listparser.parse(f'<?xml version="1.0" encoding="utf-8"?>{body}'.encode())
    return [feed["url"] for feed in parsed["feeds"]]
