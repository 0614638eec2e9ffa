"""/watch and /accounts."""

from dataclasses import asdict
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers import setup
from tenants.context import Context
from twitter import watching
from twitter.models import AccountOverview, TwitterAccount
from twitter.overviews import edit_overview

TextField = Literal["tone", "language", "hashtags", "persona", "topics", "style", "recent_themes"]
Menu = Literal["main", "threshold", "overview", "remove"]


@routes.command("watch")
def watch(chat: Chat, text: str) -> None:
    if text:
        take_handles(chat, text)
    else:
        ask_for_handles(chat)


@routes.button("watch")
def ask_for_handles(chat: Chat) -> None:
    chat.expect(take_handles)
    chat.say("ask_handles")


@routes.answer
def take_handles(chat: Chat, text: str) -> None:
    chat.later(look_up_handles, text=text)


@routes.job
def look_up_handles(chat: Chat, context: Context, *, text: str) -> None:
    watched = watching.watch(context, text)
    chat.show("watched", **asdict(watched))
    if watched.added or watched.already:
        setup.finish(chat, "accounts")
    elif chat.question:
        chat.reopen(chat.question)


@routes.button("account")
def open_account(chat: Chat, account_id: int, menu: Menu) -> None:
    chat.show("account", account_id=_find(chat, account_id).pk, menu=menu)


@routes.button("tune")
def tune(chat: Chat, account_id: int, setting: Literal["threshold", "auto_approve", "use_picture"], value: int) -> None:
    watching.configure(_find(chat, account_id), setting, value)
    chat.show("account", account_id=account_id)


@routes.button("describe")
def ask_for_text(chat: Chat, account_id: int, field: TextField) -> None:
    chat.expect(take_account_text, account_id=account_id, field=field)
    chat.say("ask_account_text", account_id=account_id, handle=_find(chat, account_id).handle, field=field)


@routes.answer
def take_account_text(chat: Chat, text: str, *, account_id: int, field: TextField) -> None:
    is_overview = field in AccountOverview.FIELDS
    (edit_overview if is_overview else watching.configure)(_find(chat, account_id), field, text)
    chat.show("account", account_id=account_id, menu="overview" if is_overview else "main")


@routes.button("undescribe")
def clear_text(chat: Chat, account_id: int, field: TextField) -> None:
    take_account_text(chat, "", account_id=account_id, field=field)


@routes.button("watching")
def set_watching(chat: Chat, account_id: int, change: Literal["pause", "resume", "remove"]) -> None:
    account = TwitterAccount.objects.for_chat(chat.id).get(pk=account_id)
    {"pause": watching.pause, "resume": watching.resume, "remove": watching.remove}[change](account)
    chat.show("account", account_id=account_id)


@routes.button("mute")
def mute(chat: Chat, account_id: int) -> None:
    account = TwitterAccount.objects.for_chat(chat.id).get(pk=account_id)
    chat.toast = "muted"
    chat.carry_on()
    if not account.is_paused:
        watching.pause(account)
        chat.say("muted", account_id=account_id, handle=account.handle)


def _find(chat: Chat, account_id: int) -> TwitterAccount:
    return watching.accounts_of(chat.id).get(pk=account_id)


setup.prompts["accounts"] = ask_for_handles
