"""Sources that fail, and a first digest."""

from django.db.models import QuerySet

from contentbot.bot.outbox.messages import Values, screen
from tenants.models import Tenant
from twitter.models import Source
from twitter.polling.catching_up import catch_up_price
from twitter.polling.readers import BILLED
from twitter.polling.storing import told_unreadable
from twitter.watchlist.watching import sources_of

MAX_LISTED = 20


@screen("sources_trouble")
def sources_trouble(user: Tenant, *, source_ids: list[int]) -> Values | None:
    return _listed(
        sources_of(user.chat_id).filter(pk__in=told_unreadable(user.chat_id) & {*source_ids}, is_paused=False)
    )


@screen("sources_back")
def sources_back(user: Tenant, *, source_ids: list[int]) -> Values | None:
    return _listed(sources_of(user.chat_id).filter(pk__in=source_ids))


@screen("first_digest")
def first_digest(user: Tenant) -> Values:
    kinds = list(sources_of(user.chat_id).filter(is_paused=False).values_list("kind", flat=True))
    on_x = sum(kind in BILLED for kind in kinds)
    return {"on_x": on_x, "free": len(kinds) - on_x, "price": catch_up_price(on_x)}


def _listed(sources: QuerySet[Source]) -> Values | None:
    count = sources.count()
    return {"sources": sources[:MAX_LISTED], "more": max(0, count - MAX_LISTED)} if count else None
