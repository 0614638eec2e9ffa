"""Which of a user's steps have work. One query answers for several, so that a step with none asks nothing."""

from collections.abc import Collection, Mapping

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from publishing.models import Delivery, Draft, Inbox, Mention, Video
from tenants.models import Problem, Tenant
from tenants.scoping import TenantOwned
from twitter.digests.waiting import RECENT
from twitter.models import Feedback, Item, Source
from twitter.watchlist.overviews import MIN_NEW_POSTS


def _has(model: type[TenantOwned], *conditions: Q, **fields: object) -> Exists:
    return Exists(model.unscoped.filter(*conditions, chat=OuterRef("pk"), **fields))


_AFTER_POLLING = Tenant.objects.values(
    threads=_has(Item, status__in=[Item.Status.UNLINKED, Item.Status.SETTLING]),
    items=_has(Item, status__in=[Item.Status.PENDING, Item.Status.PICKED]),
    auto_approves=_has(Source, auto_approve=True),
    overviews=_has(Source, is_paused=False, is_mine=False, posts_since_overview__gte=MIN_NEW_POSTS),
    feedback=_has(Feedback, is_learned=False),
)


def at_start(chat_ids: Collection[int]) -> dict[int, set[str]]:
    """For all the users of a task at once. Work that comes while the task runs may wait for the next cycle."""
    now = timezone.now()
    was_read = Q(last_error="", last_polled_at__gte=OuterRef("last_cycle_at"))
    rows = Tenant.objects.filter(pk__in=chat_ids).values(
        "pk",
        queue=_has(Delivery, status__in=Draft.UNDER_WAY),
        due=_has(Delivery, due_at__lte=now),
        videos=_has(Video, status=Video.Status.GENERATING),
        own_work=_has(Source, is_mine=True) | _has(Item, status=Item.Status.OWN),
        trouble=_has(Problem, kind__in=[Problem.Kind.SERVICE, Problem.Kind.STALL, Problem.Kind.MENTIONS]),
        mentions=_has(Inbox, connection__disconnected_at=None) | _has(Mention, group=None),
        numbers=_has(Delivery, measure_at__lte=now),
        # A new rating or interest may lift one.
        low_items=_has(Item, ~Q(ranked_on=""), status=Item.Status.LOW, scored_at__gte=now - RECENT),
        wanted_drafts=_has(Item, wants_draft=True),
        left_over=_has(Source, ~was_read, is_paused=False) | _has(Item, Item.UNFINISHED),
    )
    found = {row["pk"]: _named(row) for row in rows}
    return {chat_id: found.get(chat_id, set()) for chat_id in chat_ids}


def after_polling(chat_id: int) -> set[str]:
    """What polling, or the user, may have changed since the task began."""
    return {name for row in _AFTER_POLLING.filter(pk=chat_id) for name in _named(row)}


def _named(row: Mapping[str, object]) -> set[str]:
    return {name for name, is_there in row.items() if is_there is True}
