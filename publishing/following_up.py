"""New drafts made from a published post: a follow-up under it, or the same again. Each waits for consent."""

from django.db import transaction

from publishing.copies import copies_of, fill, inherited_from, read_copies
from publishing.drafts import create_draft
from publishing.models import Attempt, Draft
from publishing.networks import rules_of
from publishing.states import find_draft, locked
from publishing.text.dividers import divide
from publishing.variants import best_quote, override_for, pieces_in, set_override
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant


def places_to_follow_up(tenant: Tenant, draft: Draft) -> dict[Connection, Draft]:
    """Find each connected account that has the post up and can reply to it, with that account's row."""
    return {
        connection: row
        for connection, row in _up_on(tenant, draft).items()
        if row.live_parts and rules_of(connection).can_reply(row.live_parts[-1].url)
    }


def can_post_again(tenant: Tenant, draft: Draft) -> bool:
    return not draft.reply_url and bool(_up_on(tenant, draft))


def require_places(tenant: Tenant, draft_id: int) -> dict[Connection, Draft]:
    if not (places := places_to_follow_up(tenant, find_draft(tenant.chat_id, draft_id))):
        raise InvalidInput("That post is not up on any account that I can post to.")
    return places


@transaction.atomic
def draft_follow_up(tenant: Tenant, draft_id: int, text: str) -> Draft:
    """On each account it goes at the end of the post's thread, for the same audience."""
    places = require_places(tenant, draft_id)
    urls = {connection: row.live_parts[-1].url for connection, row in places.items()}
    draft = create_draft(
        tenant, divide(text), accounts=[each.pk for each in places], reply_url=next(iter(urls.values()))
    )
    for connection, row in places.items():
        set_override(
            draft, connection, reply_url=urls[connection], options=override_for(row, connection).get("options")
        )
    draft.save(update_fields=["overrides"])
    return draft


@transaction.atomic
def draft_again(tenant: Tenant, draft_id: int) -> Draft:
    """Asked again while that draft is unfinished, it is the same one."""
    with locked(tenant.chat_id, draft_id) as post:
        if not can_post_again(tenant, post):
            raise InvalidInput("That post is not up on any account that I can post to.")
    drafts, key = Draft.objects.for_chat(tenant.chat_id), f"again:{post.pk}"
    drafts.filter(origin_key=key, status__in=Draft.FINISHED).update(origin_key="")
    if earlier := drafts.filter(origin_key=key).first():
        return earlier
    places = list(_up_on(tenant, post))
    draft = Draft(chat_id=tenant.chat_id, origin_key=key, accounts=[each.pk for each in places], **inherited_from(post))
    draft.overrides, draft.model_text = post.overrides, post.model_text
    if draft.origin != Draft.Origin.MODEL:
        draft.origin = Draft.Origin.WRITTEN
    if post.quote != Draft.Quote.NONE:
        draft.quote = Draft.Quote.LINK if post.quote == Draft.Quote.LINK else best_quote(draft, places)
    draft.save()
    fill(draft, pieces_in(post))
    return draft


def has_lost_files(post: Draft) -> bool:
    """Whether it went out with files that have been purged since."""
    sent = Attempt.objects.for_chat(post.chat_id).filter(part__draft__in=[post, *copies_of(post)])
    return any(sent.values_list("media_ids", flat=True)) and not any(piece.media for piece in pieces_in(post))


def _up_on(tenant: Tenant, draft: Draft) -> dict[Connection, Draft]:
    rows = [row for row in (draft, *read_copies(draft)) if row.status == Draft.Status.PUBLISHED]
    connected = Accounts(tenant).connected if rows else []
    return {connection: row for connection in connected for row in rows if row.connection_id == connection.pk}
