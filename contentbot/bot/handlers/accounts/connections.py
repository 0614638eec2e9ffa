"""The accounts that a user publishes to. Every way of connecting one ends in `say_added`."""

from collections.abc import Sequence
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.schedule import times
from contentbot.bot.handlers.setup import onboarding
from publishing.accounts import addressing, connecting
from tenants.connections import Accounts
from tenants.models import Connection
from tenants.parsing.clock import reading_named, readings_of_clocks

Setting = Literal["slots", "voice"]


def say_added(chat: Chat, connection: Connection) -> None:
    chat.show("connection_added", connection_id=connection.pk)
    onboarding.finish(chat, "account")


@routes.button("connections")
def list_accounts(chat: Chat) -> None:
    chat.say("connections")


@routes.button("connection")
def open_account(chat: Chat, connection_id: int, menu: Literal["main", "disconnect"]) -> None:
    chat.show("connection", connection_id=Accounts(chat.user)[connection_id].pk, menu=menu)


@routes.button("disconnect")
def disconnect(chat: Chat, connection_id: int) -> None:
    is_connected = Accounts(chat.user)[connection_id].is_connected
    done = connecting.disconnect(chat.user, connection_id)._asdict() if is_connected else {}
    chat.show("connection", connection_id=connection_id, done=done)


@routes.button("connection_set")
def ask_for_setting(chat: Chat, connection_id: int, field: Setting) -> None:
    Accounts(chat.user).require(connection_id)
    chat.expect(take_setting, connection_id=connection_id, field=field)
    chat.show("connection", connection_id=connection_id, menu=field)


@routes.answer("take_connection_setting")
def take_setting(chat: Chat, text: str, *, connection_id: int, field: Setting, readings: Sequence[str] = ()) -> None:
    text = reading_named(text, readings)
    if field == "voice":
        addressing.set_account_voice(chat.user, connection_id, text)
    elif readings := readings_of_clocks(text):
        chat.expect(take_setting, connection_id=connection_id, field=field, readings=readings)
        times.ask_about_setting(chat, readings, field=field)
        return
    else:
        addressing.set_account_slots(chat.user, connection_id, text)
    chat.show("connection", connection_id=connection_id)


@routes.button("connection_clear")
def clear_setting(chat: Chat, connection_id: int, field: Setting) -> None:
    take_setting(chat, "", connection_id=connection_id, field=field)
