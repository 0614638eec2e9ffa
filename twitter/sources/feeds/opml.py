"""The list of subscriptions that feed readers export."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree

import listparser

from tenants.errors import InvalidInput
from tenants.parsing.decoding import decode_text
from tenants.runtime.confinement import confined
from twitter.sources.text import line

MAX_BYTES = 5 * 2**20
# Between the names of a folder and of one inside it.
_WITHIN = " / "


class Subscription(NamedTuple):
    address: str
    title: str
    page: str
    folder: str


def is_opml(data: bytes) -> bool:
    # Without its zeros, UTF-16 reads as ASCII.
    return b"<opml" in data[:4096].replace(b"\0", b"").lower()


def feeds_in(data: bytes) -> dict[str, str]:
    """Each address, with the name of its folder if it is in one."""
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


def write(subscriptions: Iterable[Subscription]) -> bytes:
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "contentbot"
    outlines: dict[tuple[str, ...], ElementTree.Element] = {(): ElementTree.SubElement(root, "body")}
    for each in sorted(subscriptions, key=lambda each: each.folder.casefold()):
        path: tuple[str, ...] = ()
        for name in each.folder.split(_WITHIN) if each.folder else ():
            parent, path = outlines[path], (*path, name)
            if path not in outlines:
                outlines[path] = _outline(parent, name)
        _outline(outlines[path], each.title, type="rss", xmlUrl=each.address, htmlUrl=each.page)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def _outline(parent: ElementTree.Element, name: str, **attributes: str) -> ElementTree.Element:
    # XML cannot hold these two, or the control characters that `line` drops.
    name = re.sub("[\ufffe\uffff]", "", line(name))
    return ElementTree.SubElement(parent, "outline", {"text": name, "title": name, **attributes})


def _addresses(body: str) -> dict[str, str]:
    parsed = listparser.parse(f'<?xml version="1.0" encoding="utf-8"?>{body}'.encode())
    # A feed's categories are those that its tag names, and then the folders that it is in.
    folders = {feed["url"]: (feed.get("categories") or [[]])[-1] for feed in parsed["feeds"]}
    return {address: _WITHIN.join(filter(None, map(line, names))) for address, names in folders.items()}
