"""The ways to watch some plain words."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.sources import word_rules
from contentbot.bot.handlers.sources.watching import look_up_handles
from twitter.models import Offer
from twitter.watchlist.topics import topic_offers


@routes.button("topic")
def watch_topic(chat: Chat, offer_id: int, index: int) -> None:
    ways = topic_offers(chat.id).get(pk=offer_id).members
    if index >= len(ways):
        raise Offer.DoesNotExist
    chat.carry_on()
    chat.later(look_up_handles, text=ways[index][1])


@routes.button("follow_topic")
def follow_topic(chat: Chat, offer_id: int) -> None:
    words = topic_offers(chat.id).get(pk=offer_id).title
    chat.carry_on()
    word_rules.follow_words(chat, words)
