"""A follow-up: a new draft that goes under a published post."""

from django.db import transaction

from publishing.drafts.edit import create_draft
from publishing.drafts.selection import Selection, find
from publishing.models import Delivery, Draft
from publishing.networks import rules_of
from publishing.text.dividers import divide
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant

NOT_UP = "That post is not up on any account that I can post to."


def up_on(post: Selection) -> dict[Connection, Delivery]:
    """Find each connected account that has the post up."""
    published = {post.account_of(each): each for each in post.deliveries if each.status == Draft.Status.PUBLISHED}
    return {connection: delivery for connection, delivery in published.items() if connection.is_connected}


def places_to_follow_up(post: Selection) -> dict[Connection, Delivery]:
    """Those of them that can reply to it."""
    return {
        connection: delivery
        for connection, delivery in up_on(post).items()
        if delivery.live_parts and rules_of(connection).can_reply(delivery.live_parts[-1].url)
    }


def require_places(tenant: Tenant, draft_id: int) -> dict[Connection, Delivery]:
    if not (places := places_to_follow_up(find(tenant.chat_id, draft_id))):
        raise InvalidInput(NOT_UP)
    return places


@transaction.atomic
def draft_follow_up(tenant: Tenant, draft_id: int, text: str) -> Draft:
    """On each account it goes at the end of the post's thread, for the same audience."""
    places = require_places(tenant, draft_id)
    urls = [delivery.live_parts[-1].url for delivery in places.values()]
    draft = create_draft(tenant, divide(text), accounts=[each.pk for each in places], reply_url=urls[0])
    for (connection, delivery), url in zip(places.items(), urls, strict=True):
        draft.deliveries.filter(connection=connection).update(own_reply_url=url, options=delivery.options)
    return draft
