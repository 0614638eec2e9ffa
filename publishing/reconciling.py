"""Finding out whether a part went out, by reading the user's own timeline."""

import re
from datetime import timedelta

from django.utils import timezone

from publishing.models import Attempt
from publishing.text.links import find_links
from publishing.text.rules import fingerprint
from tenants.clients.x.client import MAX_PAGE
from tenants.clients.x.objects import Post, last_id_before
from tenants.context import Context

# X's times are whole seconds, and so is what it says of its own clock.
CLOCK_MARGIN = timedelta(seconds=3)
# X bills each post read, and none posted this long after an attempt can be its doing.
LATEST_EFFECT = timedelta(hours=1)
MAX_PAGES = 32


def find_on_timeline(context: Context, attempt: Attempt) -> int | None:
    known_lead = context.x.clock_lead
    post_id = _search(context, attempt, lead=known_lead)
    if post_id is None and context.x.clock_lead > known_lead:
        return _search(context, attempt, lead=context.x.clock_lead)
    return post_id


def _search(context: Context, attempt: Attempt, *, lead: timedelta) -> int | None:
    since = (attempt.started_at - lead - CLOCK_MARGIN).replace(microsecond=0)
    until = attempt.deadline + LATEST_EFFECT
    until_id = last_id_before(until) if until < timezone.now() else None
    matches: set[int] = set()
    token = None
    for _ in range(MAX_PAGES):
        page = context.x.timeline(attempt.x_user_id, size=MAX_PAGE, start_time=since, until_id=until_id, token=token)
        matches |= {post.first_id for post in page.posts if post.created_at >= since and _is_same(post, attempt)}
        if not (token := page.next_token):
            break
    accounted_for = Attempt.objects.for_chat(attempt.chat_id).filter(x_id__in=matches).exclude(pk=attempt.pk)
    return min(matches - set(accounted_for.values_list("x_id", flat=True)), default=None)


def _is_same(post: Post, attempt: Attempt) -> bool:
    words = fingerprint(attempt.text)
    if post.is_repost or post.parent_id != attempt.reply_to or fingerprint(post.text) != words:
        return False
    # With no words to go by, the media has to be the very same.
    if len(post.media_ids) != len(attempt.media_ids) or (not words and set(post.media_ids) != set(attempt.media_ids)):
        return False
    sent_links = {_target(link.url) for link in find_links(attempt.text)}
    targets = set(map(_target, post.links))
    return not targets or all(link in targets or link.startswith("t.co/") for link in sent_links)


def _target(url: str) -> str:
    """A link without what X changes when it expands it again."""
    bare = re.sub(r"^(https?://)?(www\.|mobile\.)?", "", url.lower()).rstrip("/")
    return re.sub(r"^(x|twitter)\.com/\w+/status/(\d+).*", r"status/\2", bare)
