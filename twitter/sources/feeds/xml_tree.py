"""A feed's XML as a tree, with the mistakes mended that publishers make and readers forgive."""

import html
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from tenants.clients.errors import Refused, TryLater

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_ROOT = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<html[\s>].*?(?:</html>|\Z)|<(?:\w{1,20}:)?(rss|feed|rdf)[\s/>]")
_END = re.compile(r"(?i)</(?:\w{1,20}:)?(?:rss|feed|rdf|channel)\s*>")
_UP_TO_LAST_ITEM = re.compile(r"(?is).*</(?:\w{1,20}:)?(?:item|entry)\s*>")
_CDATA = r"<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
_NAME = r"[^\W\d][\w:.-]*+"
_PROSE = re.compile(
    rf"{_CDATA}|(?P<start><(?P<name>title|description|summary|content|content:encoded)(?:\s[^<>]*)?(?<!/)>)"
    r"(?P<prose>.*?)(?=</(?P=name)\s*>|\Z)",
    re.DOTALL,
)
_SPECIAL = re.compile(rf"{_CDATA}|&(?:#?\w{{1,32}};)?|<(?!/?{_NAME}[\s/>]|[!?])", re.DOTALL)
_ATTRIBUTES = r"""(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+"""
_TAG = re.compile(rf"(?s)(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<(/?)({_NAME}){_ATTRIBUTES}>)")
_CONTAINERS = ("channel", "item", "entry")
_SHOWN = ("alt", "class", "hidden", "style")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def parse_xml(text: str, *, host: str) -> "Element | None":
    """Return nothing for what is not a feed. Whatever comes before the feed is skipped, such as a server's warnings."""
    # Here, so that a process that reads no feed never loads the parser.
    from lxml import etree

    root = next((match for match in _ROOT.finditer(text) if match[1]), None)
    if not root:
        return None
    if "<!ENTITY" in text[: root.start()]:
        raise Refused(f"The feed at {host} declares XML entities, which are not safe to read.")
    xml = text[root.start() :]
    options = {"huge_tree": True, "remove_comments": True, "remove_pis": True}
    with suppress(etree.XMLSyntaxError):
        return etree.fromstring(xml.encode(), etree.XMLParser(**options))
    if not _END.search(xml):
        # Half an item would be told with half its link.
        if not (whole := _UP_TO_LAST_ITEM.match(xml)):
            raise TryLater(f"The feed at {host} is broken or cut off, and has no item that I can read.")
        xml = whole[0]
    mended = _balanced(_SPECIAL.sub(_as_numbers, _PROSE.sub(_as_text, _FORBIDDEN.sub("", xml))))
    with suppress(etree.XMLSyntaxError):
        return etree.fromstring(mended.encode(), etree.XMLParser(**options, recover=True))
    return None


def markup_in(element: "Element") -> str:
    """What an element holds, as HTML. lxml's own writer would repeat every namespace that the feed declares."""
    from lxml import etree

    pieces = []
    for event, node in etree.iterwalk(element, events=("start", "end")):
        name = node.tag.rpartition("}")[2].rpartition(":")[2]
        if event == "start":
            shown = "".join(f' {key}="{html.escape(value)}"' for key in _SHOWN if (value := node.get(key)))
            pieces += [f"<{name}{shown}>", html.escape(node.text or "", quote=False)]
        else:
            pieces += ["" if name == "br" else f"</{name}>", html.escape(node.tail or "", quote=False)]
    return "".join(pieces[1:-2])


def _balanced(xml: str) -> str:
    """libxml2 lets any end tag close the innermost element, so one stray or missing tag would displace all the rest."""
    pieces = _TAG.split(xml)
    tags, slashes, names, texts = (pieces[start::4] for start in (1, 2, 3, 4))
    opened: list[int] = []
    for place, name in enumerate(names):
        if not name or tags[place].endswith("/>"):
            continue
        if not slashes[place]:
            opened.append(place)
        elif any(names[start] == name for start in reversed(opened)):
            while names[start := opened.pop()] != name:
                # A field that was left open ends at the next tag.
                texts[place - 1 if names[start] in _CONTAINERS else start] += f"</{names[start]}>"
        else:
            tags[place] = ""
    return "".join(tag + text for tag, text in zip(tags, texts, strict=True))


def _as_text(match: re.Match[str]) -> str:
    """HTML that was left unescaped need not close its tags, and would swallow the fields after it."""
    prose = match["prose"] or ""
    if not re.search("<[A-Za-z/]", prose) or "<![CDATA[" in prose:
        return match[0]
    return match["start"] + html.escape(prose, quote=False)


def _as_numbers(match: re.Match[str]) -> str:
    """XML lacks HTML's named characters, and once it has met a mistake, libxml2 drops even its own."""
    if match["cdata"] is not None:
        return match[0]
    return "".join(f"&#{ord(character)};" for character in html.unescape(match[0]))
