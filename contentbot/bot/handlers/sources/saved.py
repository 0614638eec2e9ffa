"""/search, and the roundup of what is in /saved."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.sources.items import find_item
from publishing.writer.composing import Form
from publishing.writer.roundups import draft_roundup
from tenants.context import Context
from twitter.articles.reading import is_unread
from twitter.digests import saving, searching


@routes.command("search")
def search(chat: Chat, text: str) -> None:
    if text:
        take_search(chat, text)
    else:
        chat.expect(take_search)
        chat.say("ask_search")


@routes.answer("take_search")
def take_search(chat: Chat, text: str) -> None:
    chat.later(search_items, words=searching.clean_query(text))


@routes.job("search_items")
def search_items(chat: Chat, context: Context, *, words: str) -> None:
    chat.show_sealed("found", words=words, item_ids=[item.pk for item in searching.search(context.tenant, words)])


@routes.button("found")
def turn_page(chat: Chat, page: int) -> None:
    if not chat.show_again(only="found", page=page):
        chat.say("gone")


@routes.button("roundup")
def offer_roundup(chat: Chat, page: int) -> None:
    chat.show("roundup", page=page)


@routes.button("round_up")
def choose(chat: Chat, item_id: int, is_chosen: bool, page: int) -> None:
    saving.choose_for_roundup(find_item(chat, item_id), is_chosen=is_chosen)
    chat.show("roundup", page=page)


@routes.button("write_roundup")
def start_roundup(chat: Chat, form: Form) -> None:
    if item_ids := list(saving.chosen_for_roundup(chat.id).values_list("pk", flat=True)):
        chat.later(write_roundup, item_ids=item_ids, form=form.value)
    else:
        # Drafting a roundup clears the choice, so this is an old message.
        chat.show("roundup")


@routes.job("write_roundup")
def write_roundup(chat: Chat, context: Context, *, item_ids: list[int], form: str) -> None:
    draft = draft_roundup(context, item_ids, form=Form(form))
    for item in saving.saved_items(chat.id).filter(pk__in=item_ids):
        if context.has_model and is_unread(item):
            chat.show("article_unread", item_id=item.pk)
    chat.show("draft", draft_id=draft.pk)
