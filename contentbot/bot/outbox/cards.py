"""Keeping cards true: remembering what each message shows, and editing it in place when that changes."""

from contentbot.bot.outbox.messages import Message, compose
from contentbot.bot.screens.card import state_of
from publishing.drafts.cards import outdate_cards
from publishing.drafts.selection import find
from publishing.models import Card, Draft, Video
from tenants.models import Notice, Tenant

# Of one draft or video. Older ones only point to it.
CARDS_KEPT_TRUE = 3


def update_for(tenant: Tenant, card_id: int) -> Message | None:
    """The edit that makes this card true, if it needs one."""
    cards = Card.objects.for_chat(tenant.chat_id)
    card = cards.filter(pk=card_id).first()
    if card is None or _is_true(card) or _is_about_to_be_replaced(card):
        return None
    if card.draft_id:
        data = {"draft_id": card.number, "media_seen": card.media_seen, "told_elsewhere": _is_told_elsewhere(card)}
        message = compose(tenant, "draft", data | {"updates": card.message_id})
        cards = cards.filter(draft=card.draft_id, delivery=card.delivery_id)
    else:
        message = compose(tenant, "video", {"video_id": card.video_id})
        cards = cards.filter(video=card.video)
    assert message
    newer = cards.filter(message_id__gt=card.message_id)
    # An edit cannot show a file or a second message, and nothing may be offered for publishing unseen.
    if message.media or len(message.texts) > 1 or not card.is_whole or newer.count() >= CARDS_KEPT_TRUE:
        message = compose(tenant, "old_card", {"draft_id": card.number, "video_id": card.video_id})
        assert message
    message.edits_only = card.message_id
    return message


def keep_still(notice: Notice, message: Message) -> None:
    """In a group, no button may come to mean something else just as a colleague is about to tap it.

    So a card at another revision is a new message. One that is only being kept true offers nothing but a new card.
    """
    card, replaced = message.card, message.edits_only or message.replaces or notice.replaces
    if notice.is_private:
        message.card = None
    elif card and replaced:
        shown = Card.objects.for_chat(notice.chat_id).filter(message_id=replaced, is_whole=True).first()
        if shown and _showing(shown) == _showing(card):
            return
        if not message.edits_only:
            message.is_new = True
        elif pointer := compose(notice.chat, "old_card", {"draft_id": card.number, "video_id": card.video_id}):
            message.keyboard, card.is_whole = pointer.keyboard, False


def note_sent(notice: Notice, message: Message, message_id: int | None) -> None:
    """Record the card that this message now is, and forget any that it took the place of."""
    cards, card = Card.objects.for_chat(notice.chat_id), message.card
    replaced = message.edits_only or message.replaces or notice.replaces
    if replaced and not (card and message_id == replaced):
        cards.filter(message_id=replaced).delete()
    if card and message_id:
        shown = {name: getattr(card, name) for name in ("draft_id", "delivery_id", "video_id", "state", "media_seen")}
        is_whole = card.is_whole and len(message.texts) == 1
        cards.update_or_create(message_id=message_id, defaults=shown | {"is_whole": is_whole})
        # It may have changed while the message was on its way.
        if not _is_true(card):
            if _was_overtaken_by_a_token(card):
                cards.filter(message_id=message_id).update(is_whole=False)
            outdate_cards(notice.chat_id, message_id=message_id)


def _showing(card: Card) -> tuple[object, ...]:
    revision, *_ = card.state.split()
    return card.number, card.video_id, revision


def _is_true(card: Card) -> bool:
    if card.number:
        return card.state == state_of(find(card.chat_id, card.number))
    return card.state == state_of(Video.objects.for_chat(card.chat_id).get(pk=card.video_id or 0))


def _was_overtaken_by_a_token(card: Card) -> bool:
    """A token retires the cards that it knows of, so that no words change under a button. It missed this one."""
    changed = Draft.objects.for_chat(card.chat_id).filter(proposal__changed_by__gt="")
    return card.draft is not None and changed.filter(pk=card.draft.pk, revision__gt=card.draft.revision).exists()


def _is_told_elsewhere(card: Card) -> bool:
    """Whether another message has the draft's outcome, so that this card must not read as a second receipt."""
    outcome = Notice.objects.for_chat(card.chat_id).filter(kind="outcome", data__draft_id=card.number).last()
    return outcome is not None and outcome.message_id != card.message_id


def _is_about_to_be_replaced(card: Card) -> bool:
    pending = Notice.objects.for_chat(card.chat_id).filter(status=Notice.Status.PENDING, is_answer=True)
    return pending.filter(replaces=card.message_id).exists()
