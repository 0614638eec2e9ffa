"""An aggregator's item has two addresses, the article's and the discussion's, and a footer in place of a text."""

import re

from twitter.sources.base import Entry
from twitter.sources.text import web_link
from twitter.sources.web import path_of

# Hacker News and Lobsters write the first, and hnrss the rest.
_FOOTER_LINE = re.compile(r"Comments|(Article URL|Comments URL|Points|# Comments): (\S+)|")


def with_discussion(entry: Entry, comments: str) -> Entry:
    """`comments` is where the feed says that the item's comments are."""
    lines, footer = entry.text.split("\n"), {}
    while lines and (match := _FOOTER_LINE.fullmatch(lines[-1])):
        footer[match[1]] = match[2]
        lines.pop()
    discussion = comments or web_link(footer.get("Comments URL"))
    if not discussion:
        return entry
    link = web_link(footer.get("Article URL")) or entry.link or discussion
    # A blog's comments are on its own site, and a text post is its own discussion.
    is_elsewhere = path_of(link)[0] != path_of(discussion)[0]
    changes = {"link": link, "discussion": discussion if is_elsewhere else "", "text": "\n".join(lines)}
    return entry.model_copy(update=changes)
