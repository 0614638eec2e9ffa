"""The post that a post on X quotes. X bills the read, so it is bought only where there is little else to go on."""

import re
from contextlib import suppress

from tenants.billing.budget import Allowance
from tenants.clients.errors import ServiceError
from tenants.clients.x.client import MAX_PAGE
from tenants.context import Context
from twitter.models import Item, Tweet
from twitter.sources.text import MAX_TEXT

# Eight words or so. Bytes, because a character says more in the scripts that have no spaces.
ENOUGH_BYTES = 40
_NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+|\W")


def says_too_little(text: str, enough: int = ENOUGH_BYTES) -> bool:
    return len(_NOT_WORDS.sub("", text).encode()) < enough


def add_quoted_posts(context: Context, items: list[Item], allowance: Allowance) -> None:
    """Fill in `extras["quoted"]`. An item whose quoted post cannot be had is judged without it."""
    quoting = [item for item in items if item.quoted and "quoted" not in item.extras]
    if not quoting:
        return
    context.check_wanted()
    tweets = Tweet.objects.for_chat(context.chat_id)
    stored = tweets.filter(version__in=[item.quoted for item in quoting]).exclude(text="")
    texts = dict(stored.values_list("version", "text"))
    wanted: list[str] = []
    for item in quoting:
        is_needed = item.quoted not in (*texts, *wanted) and says_too_little(item.whole_text)
        if is_needed and allowance.take(item.source.key, most=1, least=1):
            wanted.append(item.quoted)
    with suppress(ServiceError):
        for start in range(0, len(wanted), MAX_PAGE):
            ids = wanted[start : start + MAX_PAGE]
            posts = {str(post.id): post.text for post in context.x.posts(list(map(int, ids)))}
            # One that is gone is not asked for again.
            texts |= {post_id: posts.get(post_id, "") for post_id in ids}
    found = [item for item in quoting if item.quoted in texts]
    for item in found:
        item.extras["quoted"] = texts[item.quoted][:MAX_TEXT]
    Item.objects.for_chat(context.chat_id).bulk_update(found, ["extras"])
