"""/accounts."""

from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.sources.watching import start_resumed_feeds
from twitter.models import Source, SourceOverview
from twitter.watchlist import watching
from twitter.watchlist.overviews import edit_overview

TextField = Literal["tone", "language", "hashtags", "persona", "topics", "style", "recent_themes"]
Switch = Literal["threshold", "auto_approve", "use_picture", "is_mine"]
Menu = Literal["main", "threshold", "overview", "remove"]


@routes.button("account")
def open_account(chat: Chat, account_id: int, menu: Menu) -> None:
    chat.show("account", account_id=_find(chat, account_id).pk, menu=menu)


@routes.button("tune")
def tune(chat: Chat, account_id: int, setting: Switch, value: int) -> None:
    watching.configure(_find(chat, account_id), setting, value)
    chat.show("account", account_id=account_id)


@routes.button("usual_threshold")
def use_default_threshold(chat: Chat, account_id: int) -> None:
    watching.set_threshold(None, _find(chat, account_id))
    chat.show("account", account_id=account_id)


@routes.button("describe")
def ask_for_text(chat: Chat, account_id: int, field: TextField) -> None:
    chat.expect(take_account_text, account_id=account_id, field=field)
    chat.say("ask_account_text", account_id=account_id, handle=_find(chat, account_id).handle, field=field)


@routes.answer("take_account_text")
def take_account_text(chat: Chat, text: str, *, account_id: int, field: TextField) -> None:
    is_overview = field in SourceOverview.FIELDS
    (edit_overview if is_overview else watching.configure)(_find(chat, account_id), field, text)
    chat.show("account", account_id=account_id, menu="overview" if is_overview else "main")


@routes.button("undescribe")
def clear_text(chat: Chat, account_id: int, field: TextField) -> None:
    take_account_text(chat, "", account_id=account_id, field=field)


@routes.button("watching")
def set_watching(chat: Chat, account_id: int, change: Literal["pause", "resume", "remove"]) -> None:
    account = Source.objects.for_chat(chat.id).get(pk=account_id)
    {"pause": watching.pause, "resume": watching.resume, "remove": watching.remove}[change](account)
    start_resumed_feeds(chat)
    chat.show("account", account_id=account_id)


@routes.button("mute")
def mute(chat: Chat, account_id: int) -> None:
    account = Source.objects.for_chat(chat.id).get(pk=account_id)
    chat.toast = "muted"
    chat.carry_on()
    if not account.is_paused:
        watching.pause(account)
        chat.say("muted", account_id=account_id, handle=account.handle)


def _find(chat: Chat, account_id: int) -> Source:
    return watching.sources_of(chat.id).get(pk=account_id)
