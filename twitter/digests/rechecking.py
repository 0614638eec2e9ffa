"""Leaving out of a digest the posts that were deleted while they waited for it. Only free networks are asked."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from django.db.models import Q

from tenants.clients.errors import ServiceError
from tenants.context import Context
from twitter.models import Item
from twitter.polling import fetching
from twitter.sources.base import Pace
from twitter.sources.deletions import checker_for
from twitter.sources.web import Web

DELETED = "Its author deleted it before your digest."
# The digest is waiting.
_SECONDS = 20


def drop_deleted(context: Context, items: list[Item]) -> bool:
    """Says whether it had any to ask about, which takes a while. A post that cannot be asked about stays."""
    waited = [each.pk for each in items if checker_for(each.key) and each.fetched_at < context.started_at]
    if not waited:
        return False
    posts = Item.objects.for_chat(context.chat_id).filter(Q(pk__in=waited) | Q(head__in=waited))
    keys = defaultdict(list)
    # Each thread's first post comes before any later one, in case a server's turns run out.
    for post in sorted(posts, key=lambda post: post.head_id is not None):
        if checker := checker_for(post.key):
            keys[checker].append(post.key)
    calls: dict[str, tuple[Pace, Callable[[Web], list[str]]]] = {
        theirs[start]: (checker.pace, partial(checker.gone, keys=theirs[start : start + checker.at_once]))
        for checker, theirs in keys.items()
        for start in range(0, len(theirs), checker.at_once)
    }
    with context.deadline.narrowed(_SECONDS):
        answers = [answer for some in fetching.within_limits(context, calls) for answer in some.values()]
    gone = posts.filter(key__in=[key for each in answers if not isinstance(each, ServiceError) for key in each])

    gone.update(status=Item.Status.DROPPED, reason=DELETED, head=None, text="", wants_draft=False)
    return True
