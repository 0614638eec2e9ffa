"""Which of a user's steps have work. One query answers for several, so that a step with none asks nothing."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from publishing.models import Delivery, Draft, Inbox, Mention, Video
from tenants.models import Problem, Tenant
from tenants.scoping import TenantOwned
from twitter.digests.waiting import RECENT
from twitter.models import Feedback, Item, Source
from twitter.watchlist.overviews import MIN_NEW_POSTS


def _has(model: type[TenantOwned], *conditions: Q, **fields: object) -> Exists:
    return Exists(model.unscoped.filter(*conditions, chat=OuterRef("pk"), **fields))


_QUEUE = _has(Delivery, status__in=Draft.UNDER_WAY)
_VIDEOS = _has(Video, status=Video.Status.GENERATING)
_WANTED_DRAFTS = _has(Item, wants_draft=True)
_OWN_WORK = _has(Source, is_mine=True) | _has(Item, status=Item.Status.OWN)
_IS_READ = Q(last_error="", last_polled_at__gte=OuterRef("last_cycle_at"))

_AT_START = Tenant.objects.values(
    queue=_QUEUE,
    videos=_VIDEOS,
    own_work=_OWN_WORK,
    trouble=_has(Problem, kind__in=[Problem.Kind.SERVICE, Problem.Kind.STALL, Problem.Kind.MENTIONS]),
    mentions=_has(Inbox, connection__disconnected_at=None) | _has(Mention, group=None),
    # The cycle has just stamped its start there.
    numbers=_has(Delivery, measure_at__lte=OuterRef("last_cycle_at")),
)
_AFTER_POLLING = Tenant.objects.values(
    threads=_has(Item, status__in=[Item.Status.UNLINKED, Item.Status.SETTLING]),
    items=_has(Item, status__in=[Item.Status.PENDING, Item.Status.PICKED]),
    # A new rating or interest may lift one.
    low_items=_has(Item, ~Q(ranked_on=""), status=Item.Status.LOW, scored_at__gte=OuterRef("last_cycle_at") - RECENT),
    wanted_drafts=_WANTED_DRAFTS,
    auto_approves=_has(Source, auto_approve=True),
    overviews=_has(Source, is_paused=False, is_mine=False, posts_since_overview__gte=MIN_NEW_POSTS),
    feedback=_has(Feedback, is_learned=False),
)
_WITH_WORK_LEFT = Tenant.objects.filter(
    _has(Source, ~_IS_READ, is_paused=False) | _has(Item, Item.UNFINISHED) | _WANTED_DRAFTS | _QUEUE | _VIDEOS
)


def at_start(chat_id: int) -> set[str]:
    return _found(_AT_START, chat_id)


def after_polling(chat_id: int) -> set[str]:
    return _found(_AFTER_POLLING, chat_id)


def has_work_left(chat_id: int) -> bool:
    """Whether the user's last cycle left anything that could stall."""
    return _WITH_WORK_LEFT.filter(pk=chat_id).exists()


def _found(answers: QuerySet[Tenant, Any], chat_id: int) -> set[str]:
    return {name for row in answers.filter(pk=chat_id) for name, is_there in row.items() if is_there}
