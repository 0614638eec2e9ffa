"""Saying that a post was made by hand, and where it is."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from publishing.delivery import holds, links
from publishing.drafts.selection import find


@routes.button("posted")
@acts_once
def mark_posted(chat: Chat, hold_id: int) -> None:
    refresh(chat, find(chat.id, holds.mark_posted_by_hand(chat.id, hold_id).number).number)


@routes.button("post_link")
def ask_for_link(chat: Chat, draft_id: int) -> None:
    chat.expect(take_link, number=find(chat.id, draft_id).number)
    chat.say("ask_link")


@routes.answer("take_post_link")
def take_link(chat: Chat, text: str, *, number: int) -> None:
    refresh(chat, links.add_link(chat.id, number, text.strip()))


def receive_link(chat: Chat, text: str, *, replying_to: int | None) -> bool:
    """Take a link that is a reply to such a post's card, or that follows Posted and is plainly that post's."""
    if not links.is_link(url := text.strip()):
        return False
    if replying_to:
        delivery = find(chat.id, replying_to).single
        delivery = delivery if delivery and links.takes_link(delivery) else None
    else:
        delivery = None if chat.question else links.just_posted_at(chat.id, url)
    if delivery:
        chat.question = None
        take_link(chat, url, number=delivery.number)
    return delivery is not None
