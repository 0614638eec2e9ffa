"""The queue's week, and where one of its posts may be moved."""

from contextlib import suppress

from django.core.paginator import Page, Paginator
from django.utils import timezone

from contentbot.bot.outbox.messages import Values, screen
from publishing.drafts.selection import find
from publishing.models import Draft
from publishing.schedule import week
from tenants.errors import InvalidInput
from tenants.models import Tenant

_PAGE_SIZE = 8
_POSTS_A_DAY = 4


def week_for(user: Tenant, page: Page[Draft]) -> list[week.Day]:
    """The first page shows the week from today, and a later one the week from its first post."""
    start = (page.number > 1 and page[0].scheduled_at) or timezone.now()
    return week.week_from(user, start.astimezone(user.zone).date(), posts_a_day=_POSTS_A_DAY)


@screen("move")
def move(user: Tenant, *, draft_id: int, page: int) -> Values:
    selection, above = find(user.chat_id, draft_id), None
    draft = selection.draft
    # It may have gone out since the tap.
    with suppress(InvalidInput):
        above = week.place_above(user, selection)
    others = week.posts_ahead(user.chat_id).exclude(pk=draft.pk)
    return {
        "draft": draft,
        "page": Paginator(others, _PAGE_SIZE).get_page(page),
        "post_above": above if isinstance(above, Draft) else None,
        "slot_above": above and not isinstance(above, Draft) and {"at": above, "timestamp": int(above.timestamp())},
    }
