"""Telling a feed's new items from its old ones, when no one field can be relied on.

Ids go missing, repeat and change; headlines are edited; sites move. So an item is known by several marks, each made
of two or three fields, and is old if any of them has been seen. A mark that two items have shared identifies nothing.
An item that comes again under a new id and date, as on a status page, is new.
"""

import hashlib
from collections import Counter

from twitter.sources.feeds.formats import Document, Item
from twitter.sources.text import bare_link

# Of items that have left the feed, in case they return: some 2,000 items' worth.
KEPT_MARKS = 16_000
# Kept among the marks of a feed that has listed more than one item. One that never has may reuse its link.
_SEVERAL = "several"


class Memory:
    """What one feed has shown so far, brought up to date with its present document."""

    def __init__(self, document: Document, *, seen: list[str], shared: list[str]) -> None:
        self._site = bare_link(document.site)
        self._is_alone = len(document.items) <= 1 and _SEVERAL not in seen
        marks = {item: self._marks(item) for item in reversed(dict.fromkeys(document.items))}
        counts = Counter(mark for each in marks.values() for mark in each)
        self.shared = _newest(shared, [mark for mark, count in counts.items() if count > 1])
        self.seen = _newest(seen, [*counts] if self._is_alone else [*counts, _SEVERAL])
        self._shared = set(self.shared)
        self._seen = set(seen)
        known = self._seen - self._shared
        # Where no id is familiar, the feed may only have changed its way of making them.
        self._keeps_ids = len(marks) == 1 or any(map(self._has_known_id, marks))
        # Oldest first, if the feed has the newest on top.
        self.new = [item for item, each in marks.items() if known.isdisjoint(each) or self._recurs(item)]

    def key(self, item: Item) -> str:
        """Where it can be, this is the same in every feed that carries the article."""
        article = _mark("link, title", self._link(item), item.title)
        is_distinct = self._link(item) and item.title and article not in self._shared and article not in self._seen
        return article if is_distinct else _mark(self._site, *vars(item).values())

    def _has_known_id(self, item: Item) -> bool:
        others = {"id, title": item.title, "id, body": item.body, "id, link": self._link(item)}
        return any(_mark(name, item.id, other) in self._seen for name, other in others.items())

    def _recurs(self, item: Item) -> bool:
        link = self._link(item)
        if _mark("words", item.title, item.body, item.date) in self._seen or not link:
            return False
        has_new_date = bool(item.date) and _mark("link, time", link, item.date) not in self._seen
        has_new_text = bool(item.body) and _mark("link, body", link, item.body) not in self._seen
        if not item.id:
            return self._is_alone and has_new_date and has_new_text
        if self._has_known_id(item):
            return False
        if self._keeps_ids:
            return has_new_date if item.date else has_new_text
        return has_new_date and has_new_text

    def _marks(self, item: Item) -> list[str]:
        link = self._link(item)
        pairs = {
            "id, title": (item.id, item.title),
            "id, body": (item.id, item.body),
            "link, title": (link, item.title),
            "link, body": (link, item.body),
            # With other items beside it, a link of its own is enough even without a date.
            "link, date": (link, item.date or not self._is_alone),
            "link, time": (link, item.date),
        }
        return [
            *(_mark(name, *pair) for name, pair in pairs.items() if all(pair)),
            *([_mark("id, link", item.id, link)] if item.id or link else []),
            *([_mark("words", item.title, item.body, item.date)] if item.title or item.body else []),
            # The one that is left when an item shares all the others.
            _mark("all", item.id, link, item.title, item.body, item.date),
        ]

    def _link(self, item: Item) -> str:
        link = bare_link(item.link)
        return "" if link == self._site else link


def _newest(earlier: list[str], present: list[str]) -> list[str]:
    here = set(present)
    return [mark for mark in earlier if mark not in here][-KEPT_MARKS:] + present


def _mark(*fields: object) -> str:
    return hashlib.blake2b("\0".join(map(str, fields)).encode(errors="replace"), digest_size=8).hexdigest()
