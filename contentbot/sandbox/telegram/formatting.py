"""Telegram's HTML parse mode, which refuses a whole message for one bad tag."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ..wire import Json, Refusal
from .errors import bad_request

ENTITY_TYPES = {
    **dict.fromkeys(("b", "strong"), "bold"),
    **dict.fromkeys(("i", "em"), "italic"),
    **dict.fromkeys(("u", "ins"), "underline"),
    **dict.fromkeys(("s", "strike", "del"), "strikethrough"),
    **dict.fromkeys(("span", "tg-spoiler"), "spoiler"),
    "a": "text_link",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
    "tg-emoji": "custom_emoji",
    "tg-time": "date_time",
}
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}
_REFERENCE = re.compile(r"&(?:(lt|gt|amp|quot)(?![a-zA-Z])|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));?")
_TAG_NAME = re.compile(r"</?([^\s>]*)")
_ATTRIBUTE = re.compile(r"""\s+([^\s=>"']+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([A-Za-z0-9.-]+)))?""")
_TAG_END = re.compile(r"\s*>")
_BARE_LINK = re.compile(r"https?://[^\s<>]*[^\s<>.,;:!?)\"']")


@dataclass
class Formatted:
    source: str = ""
    text: str = ""
    entities: list[Json] = field(default_factory=list)

    @property
    def links(self) -> list[str]:
        """Everything that can be tapped: links behind words, then addresses written out."""
        hidden = [entity["url"] for entity in self.entities if entity["type"] == "text_link"]
        return hidden + [link for link in _BARE_LINK.findall(self.text) if link not in hidden]


class _OpenTag(NamedTuple):
    name: str
    entity: Json


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def parse_html(source: str) -> Formatted:
    text, position = "", 0
    entities: list[Json] = []
    open_tags: list[_OpenTag] = []
    while (start := source.find("<", position)) >= 0:
        text += _unescape(source[position:start])
        if source.startswith("</", start):
            position = _read_end_tag(source, start, open_tags)
            entity = open_tags.pop().entity
            entity["length"] = utf16_length(text) - entity["offset"]
            if entity["length"] and entity.get("url") != "":
                entities.append(entity)
        else:
            name, entity, position = _read_start_tag(source, start)
            open_tags.append(_OpenTag(name, entity | {"offset": utf16_length(text)}))
    if open_tags:
        raise bad_request(
            f"can't parse entities: Can't find end tag corresponding to start tag \"{open_tags[-1].name}\""
        )
    return trimmed(source, text + _unescape(source[position:]), entities)


def trimmed(source: str, text: str, entities: list[Json]) -> Formatted:
    lead, kept = utf16_length(text) - utf16_length(text.lstrip()), text.strip()
    size, moved = utf16_length(kept), []
    for entity in sorted(entities, key=lambda entity: (entity["offset"], -entity["length"])):
        start, end = max(0, entity["offset"] - lead), min(size, entity["offset"] + entity["length"] - lead)
        if start < end:
            moved.append(entity | {"offset": start, "length": end - start})
    return Formatted(source, kept, moved)


def _read_start_tag(source: str, start: int) -> tuple[str, Json, int]:
    if source.find(">", start) < 0 and not re.search(r"\s", source[start:]):
        raise _refusal("Unclosed start tag", source, start)
    name, position = _tag_name(source, start)
    if name not in ENTITY_TYPES:
        raise _refusal(f'Unsupported start tag "{name}"', source, start)
    attributes = {}
    while attribute := _ATTRIBUTE.match(source, position):
        attributes[attribute[1].lower()] = _unescape(attribute[2] or attribute[3] or attribute[4] or "")
        position = attribute.end()
    if not (end := _TAG_END.match(source, position)):
        raise _refusal("Unclosed start tag", source, start)
    if name == "span" and attributes.get("class") != "tg-spoiler":
        raise _refusal('Tag "span" must have class "tg-spoiler"', source, start)
    return name, _entity(name, attributes), end.end()


def _read_end_tag(source: str, start: int, open_tags: list[_OpenTag]) -> int:
    if not open_tags:
        raise _refusal("Unexpected end tag", source, start)
    name, position = _tag_name(source, start)
    if not (end := _TAG_END.match(source, position)):
        raise _refusal("Unclosed end tag", source, start)
    if name and name != open_tags[-1].name:
        raise _refusal("Unmatched end tag", source, start, f', expected "</{open_tags[-1].name}>", found "</{name}>"')
    return end.end()


def _tag_name(source: str, start: int) -> tuple[str, int]:
    match = _TAG_NAME.match(source, start)
    assert match
    return match[1].lower(), match.end()


def _entity(name: str, attributes: dict[str, str]) -> Json:
    entity: Json = {"type": ENTITY_TYPES[name]}
    if name == "a":
        # A link that Telegram cannot use is dropped, and its words stay.
        href = attributes.get("href", "")
        entity["url"] = href if is_valid_url(href) else ""
    elif name == "blockquote" and "expandable" in attributes:
        entity["type"] = "expandable_blockquote"
    elif name == "tg-time":
        unix, style = attributes.get("unix", ""), attributes.get("format", "")
        if not (unix.isdecimal() and re.fullmatch(r"r|[wdDtT]*", style)):
            raise bad_request("can't parse entities: Invalid date format used")
        entity |= {"unix_time": int(unix), "date_time_format": style}
    return entity


def is_valid_url(url: str) -> bool:
    """The host needs a dot, which rules out localhost."""
    return re.fullmatch(r"tg://\S+|(https?://)?[\w-]+(\.[\w-]+)+(:\d+)?([/?#].*)?", url, re.IGNORECASE) is not None


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[1]:
            return _NAMED[match[1]]
        code = int(match[2]) if match[2] else int(match[3], 16)
        return chr(code) if 0 < code < 0x10FFFF else match[0]

    return _REFERENCE.sub(character, text)


def _refusal(problem: str, source: str, position: int, detail: str = "") -> Refusal:
    return bad_request(f"can't parse entities: {problem} at byte offset {len(source[:position].encode())}{detail}")
