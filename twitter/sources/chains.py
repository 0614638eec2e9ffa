"""Joining an author's replies to themselves into one entry, on any network."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from twitter.sources.base import Entry

# Enough ids to cover all that a server sends again.
KEPT_IDS = 400


class Post(NamedTuple):
    id: str
    parent_id: str | None
    entry: Entry | None  # None for someone else's post, and for one that must not be shown

    def by(self, author: str) -> "Post":
        return self._replace(entry=self.entry and self.entry.model_copy(update={"author": author}))


def join(new: Iterable[Post], *, others: Iterable[Post], ancestors: Callable[[str], list[Post]]) -> list[Entry]:
    """An entry for each thread with a new post, oldest first. A chain that hangs from another's post is left out.

    `ancestors` fetches what lies above a post, and is asked only when `others` does not have it.
    """
    known = {post.id: post for post in others}
    threads: dict[str, dict[str, tuple[int, Entry]]] = {}
    for post in new:
        chain = _chain(post, known, ancestors)
        if all(link.entry for link in chain):
            thread = threads.setdefault(chain[0].id, {})
            thread |= {link.id: (depth, link.entry) for depth, link in enumerate(chain) if link.entry}
    return sorted((_whole(thread.values()) for thread in threads.values()), key=lambda entry: entry.posted_at)


def remembered(seen: list[str], ids: list[str]) -> list[str]:
    return list(dict.fromkeys([*ids, *seen]))[: max(KEPT_IDS, len(ids))]


def _chain(post: Post, known: dict[str, Post], ancestors: Callable[[str], list[Post]]) -> list[Post]:
    """From the top down. Under a post that was deleted, the chain starts afresh."""
    chain = {post.id: post}
    while post.entry and post.parent_id and post.parent_id not in chain:
        if post.parent_id not in known:
            known.update({above.id: above for above in ancestors(post.id)})
        if post.parent_id not in known:
            break
        post = known[post.parent_id]
        chain[post.id] = post
    return list(reversed(chain.values()))


def _whole(posts: Iterable[tuple[int, Entry]]) -> Entry:
    first, *parts = (entry for _, entry in sorted(posts, key=lambda each: (each[0], each[1].posted_at)))
    return first.model_copy(update={"parts": parts})
