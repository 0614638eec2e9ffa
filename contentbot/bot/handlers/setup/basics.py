"""Commands that only show something, and those about the user's account as a whole."""

import re
from typing import Literal, get_args

from django.utils import timezone

from contentbot.bot import forgetting, routes
from contentbot.bot.chat import Chat
from contentbot.bot.screens.exports import FILES
from tenants import users
from tenants.outbox import notify
from twitter.models import Source
from twitter.sources.feeds.address_keys import holds_a_key
from twitter.sources.text import web_link
from twitter.sources.x.handles import link_in, names_x
from twitter.watchlist.watching import resume_user

Screen = Literal["help", "drafts", "queue", "status", "settings", "spend", "missed", "saved", "taste", "voice"]
Listing = Literal["sources", "folders", "accounts", "drafts", "queue", "deleted", "missed", "saved"]
# As buttons in old messages have it.
_RENAMED = {"accounts": "sources"}


def _show_on_command(screen: str) -> None:
    routes.command(screen)(lambda chat, _: chat.say(screen))


for _screen in get_args(Screen):
    _show_on_command(_screen)


@routes.button("go")
def go(chat: Chat, screen: Screen | Literal["first_digest", "sources", "folders", "accounts"]) -> None:
    # "Keep it all" has always been sent as a button to this screen.
    if screen == "status":
        forgetting.withdraw(chat.user)
    chat.say(_RENAMED.get(screen, screen))


@routes.button("list")
def turn_page(chat: Chat, listing: Listing, page: int) -> None:
    chat.show(_RENAMED.get(listing, listing), page=page)


@routes.command("cancel")
def cancel(chat: Chat, _: str) -> None:
    chat.say("cancelled", was_asking=forgetting.withdraw(chat.user) or bool(chat.interrupted))


@routes.command("why")
def why(chat: Chat, text: str) -> None:
    if text:
        take_why_link(chat, text)
    else:
        chat.expect(take_why_link)
        chat.say("ask_why")


@routes.answer("take_why_link")
def take_why_link(chat: Chat, text: str) -> None:
    elsewhere = re.search(r"https?://\S+|[\w.-]+\.[a-z]+/\S+", text)
    if elsewhere and not names_x(elsewhere[0]):
        # A link from a private feed may hold its key.
        chat.show_sealed("why_link", link=web_link(elsewhere[0]) or web_link(f"https://{elsewhere[0]}"))
    else:
        link = link_in(text)
        chat.say("why", post_id=link.id, handle=link.handle)


@routes.command("pause")
def pause(chat: Chat, _: str) -> None:
    users.pause(chat.user)
    chat.say("paused")


@routes.command("resume")
def resume(chat: Chat, _: str) -> None:
    resume_user(chat.user, paused_at=None, restored_at=None)
    chat.say("resumed")


@routes.command("export")
def export(chat: Chat, _: str) -> None:
    if chat.is_in_group and _has_feed_with_key(chat.id):
        # The files give its whole address, and anyone in the group could open them.
        chat.say("in_private")
        private = Chat(chat.user, member=chat.member, is_private=True, topic_id=chat.topic_id)
        for name in FILES:
            private.say("export", name=name)
        return
    chat.say("exporting")
    for name in FILES:
        notify(chat.id, "export", name=name)


def _has_feed_with_key(chat_id: int) -> bool:
    sealed = Source.objects.for_chat(chat_id).exclude(sealed="")
    return any(holds_a_key(source.address) for source in sealed)


@routes.command("forget")
def ask_to_forget(chat: Chat, _: str) -> None:
    if chat.member:
        chat.say("ask_forget_me", member_id=chat.member.pk)
    else:
        chat.say("ask_forget", asked_at=int(timezone.now().timestamp()))


@routes.button("forget")
def forget(chat: Chat, asked_at: int) -> None:
    chat.is_forgotten = forgetting.confirm(chat.user, asked_at)
    if not chat.is_forgotten:
        chat.show("forgetting")
