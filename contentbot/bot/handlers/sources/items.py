"""What is behind an item's number."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from tenants.context import Context
from twitter.articles import reading, summaries
from twitter.digests import saving
from twitter.models import Item


def find_item(chat: Chat, item_id: int) -> Item:
    return Item.objects.for_chat(chat.id).select_related("source").get(pk=item_id)


@routes.button("item")
def open_item(chat: Chat, item_id: int) -> None:
    chat.say("item", item_id=find_item(chat, item_id).pk)
    chat.carry_on()


@routes.button("save")
def save(chat: Chat, item_id: int, is_saved: bool) -> None:
    (saving.save if is_saved else saving.unsave)(find_item(chat, item_id))
    chat.toast = "saved" if is_saved else "unsaved"
    chat.show_again()
    chat.carry_on()


@routes.button("read")
def read(chat: Chat, item_id: int) -> None:
    chat.later(read_item, item_id=find_item(chat, item_id).pk)
    chat.carry_on()


@routes.job("read_item")
def read_item(chat: Chat, context: Context, *, item_id: int) -> None:
    reading.read_item(context, find_item(chat, item_id))
    chat.show("article", item_id=item_id)


@routes.button("read_on")
def read_on(chat: Chat, item_id: int, page: int) -> None:
    chat.show("article", item_id=find_item(chat, item_id).pk, page=page)
    chat.carry_on()


@routes.button("summarise")
def summarise(chat: Chat, item_id: int) -> None:
    chat.later(summarise_item, item_id=find_item(chat, item_id).pk)
    chat.carry_on()


@routes.job("summarise_item")
def summarise_item(chat: Chat, context: Context, *, item_id: int) -> None:
    summaries.summarise(context, find_item(chat, item_id))
    chat.show("item_summary", item_id=item_id)
