"""Who may reply and quote. An account keeps its defaults on its server, but each app has to apply them itself."""

from collections.abc import Iterator

from tenants.clients.bluesky.client import Restrictions, Write
from tenants.clients.bluesky.records import GATE, THREAD_GATE, uri_of


def gates_for(did: str, posts: list[Write], restrictions: Restrictions) -> Iterator[Write]:
    """The first post gets a postgate even with no rules: the publisher says why."""
    quoting = {"embeddingRules": restrictions.quoting} if restrictions.quoting else {}
    for post in posts:
        about = {"post": uri_of(did, post.key), "createdAt": post.record["createdAt"]}
        if quoting or post is posts[0]:
            yield Write(GATE, post.key, {"$type": GATE, **about, **quoting})
        # Only whoever starts a thread has a say in its replies.
        if restrictions.replying is not None and "reply" not in post.record:
            yield Write(THREAD_GATE, post.key, {"$type": THREAD_GATE, **about, "allow": restrictions.replying})
