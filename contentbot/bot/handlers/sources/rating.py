"""/rate: ten varied items, one at a time."""

from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from tenants.context import Context
from twitter.models import Item
from twitter.ranking import sampling


@routes.command("rate")
def rate(chat: Chat, _: str) -> None:
    start_rating(chat)


@routes.button("start_rating")
def start_rating(chat: Chat) -> None:
    chat.later(choose_items_to_rate)


@routes.job("choose_items_to_rate")
def choose_items_to_rate(chat: Chat, context: Context) -> None:
    sampling.choose_items(context)
    chat.show("rating")


@routes.button("rate_offered")
def rate_offered(chat: Chat, item_id: int, answer: Literal["yes", "no", "skip"]) -> None:
    sampling.answer(Item.objects.for_chat(chat.id).get(pk=item_id), liked={"yes": True, "no": False}.get(answer))
    chat.show("rating", is_done=True)
    chat.carry_on()
