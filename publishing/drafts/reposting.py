"""New drafts of a post that is out: the same again, or for another account. Each waits for consent."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q

from publishing.accounts.tailoring import tailor
from publishing.accounts.variants import best_quote, variant_of
from publishing.delivery.states import drafts_with, is_touched, standing_drafts
from publishing.drafts.deleting import undelete
from publishing.drafts.edit import create_draft
from publishing.drafts.follow_ups import NOT_UP, up_on
from publishing.drafts.pieces import Piece, pieces_in, share, texts_in
from publishing.drafts.selection import Selection, locked
from publishing.models import Attempt, Delivery, Draft
from publishing.networks import rules_of
from publishing.text.mentions import without_mentions
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant

_SENT_ON = "sent on:"
# What says what a draft is about.
_INHERITED = ("source_version", "source_article", "source_author", "source_url", "source_text", "is_private")


def can_post_again(post: Selection) -> bool:
    return not post.draft.reply_url and bool(up_on(post))


@transaction.atomic
def draft_again(tenant: Tenant, draft_id: int) -> Draft:
    """Each account gets what it got before. Asked again while that draft is unfinished, it is the same one."""
    with locked(tenant.chat_id, draft_id) as post:
        if not can_post_again(post):
            raise InvalidInput(NOT_UP)
    key, places = f"again:{post.number}", up_on(post)
    if earlier := drafts_with(tenant.chat_id, *Draft.UNFINISHED).filter(origin_key=key).first():
        return earlier
    origin = Draft.Origin.MODEL if post.draft.origin == Draft.Origin.MODEL else Draft.Origin.WRITTEN
    first, *others = places.values()
    written, quote = (pieces_in(post.draft), post.draft.quote) if others else (pieces_in(first), first.quote)
    draft = _new_draft(tenant, post.draft, key, written, list(places), origin=origin, model_text=post.draft.model_text)
    with locked(tenant.chat_id, draft.pk) as again:
        again.draft.quote = best_quote(draft, list(places)) if quote == Draft.Quote.NATIVE else quote
        for delivery in again.chosen:
            before = places[again.account_of(delivery)]
            delivery.options, delivery.own_quote = before.options, before.own_quote if others else ""
            tailor(again, delivery, pieces_in(before))
    return again.draft


def has_lost_files(post: Selection) -> bool:
    """Whether it went out with files that have been purged since."""
    sent = Attempt.objects.for_chat(post.draft.chat_id).filter(part__delivery__in=post.chosen)
    has_files = any(piece.media for delivery in post.chosen for piece in pieces_in(delivery))
    return any(sent.values_list("media_ids", flat=True)) and not has_files


def accounts_to_send_on_to(post: Selection) -> list[Connection]:
    """Those that a published post has not gone to and is not to go to, however often it has been sent on."""
    draft = post.draft
    if draft.reply_url or not any(delivery.status == Draft.Status.PUBLISHED for delivery in post.rows):
        return []
    served = {each.connection_id for each in draft.chosen if each.status != Draft.Status.DELETED or is_touched(each)}
    first_id = _first_sent(draft)
    is_related = Q(draft=first_id) | Q(draft__origin_key__startswith=f"{_SENT_ON}{first_id}:")
    related = Delivery.objects.for_chat(draft.chat_id).filter(is_related)
    served |= set(
        related.filter(status__in=[*Draft.UNDER_WAY, Draft.Status.PUBLISHED]).values_list("connection", flat=True)
    )
    return [each for each in post.accounts.connected if each.pk not in served]


@transaction.atomic
def send_on(tenant: Tenant, draft_id: int, *, connection_id: int) -> int:
    """Make a published post into a draft for another account, and return its number. Asked again, it is the same."""
    with locked(tenant.chat_id, draft_id) as named:
        connection = named.accounts.require(connection_id)
        if connection not in accounts_to_send_on_to(named):
            raise InvalidInput(f"That is not published, or {connection} already has it.")
    post = Selection(named.draft)
    for deleted in (each for each in post.chosen if each.connection_id == connection.pk):
        # A new draft could be published beside this delivery, which still has its Undo.
        undelete(tenant.chat_id, deleted.number, deleted.revision)
        return deleted.number
    key = f"{_SENT_ON}{_first_sent(post.draft)}:{connection.pk}"
    if earlier := standing_drafts(tenant.chat_id).filter(origin_key=key).first():
        return earlier.pk
    is_made_for_them = post.draft.origin in (Draft.Origin.IMPORTED, Draft.Origin.AUTO)
    origin = Draft.Origin.WRITTEN if is_made_for_them else post.draft.origin
    quote = Draft.Quote.NONE if post.quote == Draft.Quote.NONE else best_quote(post.draft, [connection])
    pieces = _for_another_account(post, connection, quote)
    return _new_draft(tenant, post.draft, key, pieces, [connection], origin=origin, quote=quote).pk


def _for_another_account(post: Selection, connection: Connection, quote: Draft.Quote) -> list[Piece]:
    written_for = [rules_of(post.account_of(delivery)) for delivery in post.chosen]

    def named_nobody(handle: str) -> bool:
        return not any(rules.is_own_handle(handle) for rules in written_for)

    written = [Piece(without_mentions(piece.text, named_nobody)[0], piece.media) for piece in post.pieces]
    delivery = Delivery(draft=post.draft, own_quote=quote)
    return variant_of(delivery, connection, post.accounts, is_alone=False, written=written).pieces


def _new_draft(
    tenant: Tenant, post: Draft, key: str, pieces: Sequence[Piece], to: Sequence[Connection], **fields: Any
) -> Draft:
    """Its files are shared, not stored again."""
    Draft.objects.for_chat(tenant.chat_id).filter(origin_key=key).update(origin_key="")
    values = {name: getattr(post, name) for name in _INHERITED} | fields
    draft = create_draft(tenant, texts_in(pieces), accounts=[each.pk for each in to], origin_key=key, **values)
    for part, piece in zip(draft.parts.all(), pieces, strict=True):
        for media in piece.media:
            share(media, part=part)
    return draft


def _first_sent(post: Draft) -> int:
    """The id of the post that this one was sent on from, or else its own."""
    return int(post.origin_key.split(":")[1]) if post.origin_key.startswith(_SENT_ON) else post.pk
