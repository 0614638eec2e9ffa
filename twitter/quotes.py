"""The post that a post on X quotes. X bills the read, so it is bought only where there is little else to go on."""

import re
from contextlib import suppress

from tenants.budget import Allowance
from tenants.clients.errors import ServiceError
from tenants.clients.x.client import MAX_PAGE
from tenants.context import Context
from twitter.models import Tweet
from twitter.sources.text import MAX_TEXT

# Eight words or so. Bytes, because a character says more in the scripts that have no spaces.
ENOUGH_BYTES = 40
_NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+|\W")


def says_too_little(text: str, enough: int = ENOUGH_BYTES) -> bool:
    return len(_NOT_WORDS.sub("", text).encode()) < enough


def add_quoted_posts(context: Context, items: list[Tweet], allowance: Allowance) -> None:
    """Fill in `extras["quoted"]`. An item whose quoted post cannot be had is judged without it."""
    quoting = [item for item in items if item.quoted_id and "quoted" not in item.extras]
    if not quoting:
        return
    context.check_wanted()
    tweets = Tweet.objects.for_chat(context.chat_id)
    stored = tweets.filter(x_id__in=[item.quoted_id for item in quoting]).exclude(text="")
    texts: dict[int | None, str] = dict(stored.values_list("x_id", "text"))
    wanted: list[int] = []
    for item in quoting:
        is_needed = item.quoted_id not in (*texts, *wanted) and says_too_little(item.whole_text)
        if item.quoted_id and is_needed and allowance.take(item.account.x_user_id, most=1, least=1):
            wanted.append(item.quoted_id)
    with suppress(ServiceError):
        for start in range(0, len(wanted), MAX_PAGE):
            ids = wanted[start : start + MAX_PAGE]
            posts = {post.id: post.text for post in context.x.posts(ids)}
            # One that is gone is not asked for again.
            texts |= {post_id: posts.get(post_id, "") for post_id in ids}
    found = [item for item in quoting if item.quoted_id in texts]
    for item in found:
        item.extras["quoted"] = texts[item.quoted_id][:MAX_TEXT]
    tweets.bulk_update(found, ["extras"])
