"""Finding out whether a part went out, by reading the user's own timeline."""

import re
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from publishing.models import Attempt
from publishing.networks.x.text import fingerprint
from publishing.text.links import find_links
from tenants.clients.x.client import MAX_PAGE, XClient
from tenants.clients.x.objects import Post, id_time, last_id_before

# X's times are whole seconds, and so is what it says of its own clock.
CLOCK_MARGIN = timedelta(seconds=3)
# X bills each post read, and none posted this long after an attempt can be its doing.
LATEST_EFFECT = timedelta(hours=1)
MAX_PAGES = 32
# How wrong this host's clock may have been, for an attempt that has no reading of X's.
_CLOCK_DOUBT = timedelta(hours=2)
# X puts the handles of the others in a conversation before a reply's text.
_ADDRESSEES = re.compile(r"^(@\w{1,15}( |$))+")


def search_timeline(x: XClient, attempt: Attempt) -> int | None:
    if not_before := attempt.plan["not_before"]:
        return _search(x, attempt, around=datetime.fromisoformat(not_before), margin=CLOCK_MARGIN)
    x.read_clock()
    return _search(x, attempt, around=attempt.started_at, margin=_CLOCK_DOUBT + x.clock_lead)


def _search(x: XClient, attempt: Attempt, *, around: datetime, margin: timedelta) -> int | None:
    since = (around - margin).replace(microsecond=0)
    until = around + margin + timedelta(seconds=settings.ATTEMPT_SECONDS) + LATEST_EFFECT
    until_id = last_id_before(until) if until < timezone.now() else None
    user_id = int(attempt.connection.remote_id)
    matches: set[int] = set()
    token = None
    for _ in range(MAX_PAGES):
        page = x.timeline(user_id, size=MAX_PAGE, start_time=since, until_id=until_id, token=token)
        matches |= {post.first_id for post in page.posts if post.created_at >= since and _is_same(post, attempt)}
        if not (token := page.next_token):
            break
    others = Attempt.objects.for_chat(attempt.chat_id).filter(connection=attempt.connection).exclude(pk=attempt.pk)
    accounted_for = others.filter(remote_id__in=[str(each) for each in matches]).values_list("remote_id", flat=True)
    unclaimed = matches - set(map(int, accounted_for))
    return min(unclaimed, key=lambda post_id: abs(id_time(post_id) - around), default=None)


def _is_same(post: Post, attempt: Attempt) -> bool:
    words, shown = fingerprint(attempt.text), fingerprint(post.text)
    if attempt.plan["reply_to"]:
        words, shown = _ADDRESSEES.sub("", words), _ADDRESSEES.sub("", shown)
    if post.is_repost or post.parent_id != attempt.plan["reply_to"] or shown != words:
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
