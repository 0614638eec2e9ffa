"""The link to a post that only the user has seen, which they may give for /posts."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.utils import timezone

from publishing.delivery.holds import mark_posted_by_hand
from publishing.delivery.states import open_hold
from publishing.drafts import rights
from publishing.drafts.rights import Right
from publishing.drafts.selection import Stale, locked
from publishing.models import Delivery, Draft, Hold
from publishing.networks import can_read, rules_of
from tenants.errors import InvalidInput

MAX_LINK = 1000
# For so long after Posted, a link that is sent alone is taken to be that post's.
_JUST_POSTED = timedelta(minutes=15)


def is_link(text: str) -> bool:
    try:
        URLValidator(["http", "https"])(text)
    except ValidationError:
        return False
    return len(text) <= MAX_LINK


def is_handed_over(delivery: Delivery) -> bool:
    return (question := open_hold(delivery)) is not None and question.reason == Hold.Reason.BY_HAND


def takes_link(delivery: Delivery) -> bool:
    """One that the user has given can be corrected."""
    if delivery.status != Draft.Status.PUBLISHED or can_read(delivery.connection):
        return is_handed_over(delivery)
    return any(not part.remote_ref for part in delivery.live_parts[:1])


def lacks_link(delivery: Delivery) -> bool:
    is_posted = delivery.status == Draft.Status.PUBLISHED and takes_link(delivery)
    return is_posted and delivery.url == rules_of(delivery.connection).profile_url()


def just_posted_at(chat_id: int, url: str) -> Delivery | None:
    """Find the post that was marked as posted moments ago, has no link yet, and may well be at this one."""
    lately = Delivery.objects.for_chat(chat_id).filter(published_at__gt=timezone.now() - _JUST_POSTED)
    newest_first = lately.select_related("connection").order_by("-published_at")
    return next(
        (each for each in newest_first if rules_of(each.connection).is_own_post(url) and lacks_link(each)), None
    )


@transaction.atomic
def add_link(chat_id: int, draft_id: int, url: str) -> int:
    """A post that was still waiting to be made now counts as posted. Returns the number of its card."""
    with locked(chat_id, draft_id) as selection:
        rights.require(Right.OVERSEE, selection)
        if (delivery := selection.single) is None or not takes_link(delivery):
            raise Stale(selection.number)
        if not is_link(url) or rules_of(delivery.connection).is_own_post(url) is False:
            raise InvalidInput(f"That is not a link to a post of {delivery.connection}. Copy it from the post itself.")
        question = open_hold(delivery)
        # Its cards show the link. What was consented to stays the same.
        delivery.revision = delivery.consent_revision = delivery.revision + 1
    if question:
        mark_posted_by_hand(chat_id, question.pk)
    delivery.parts.filter(position=0).update(url=url)
    return selection.number
