"""/watch, its previews, and a first digest at once."""

import re
from dataclasses import asdict

from django.dispatch import receiver

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.setup import onboarding
from publishing.schedule.pricing import held_back
from tenants.billing.budget import Allowance
from tenants.context import GITHUB_KEY, Context
from tenants.errors import InvalidInput
from tenants.keys.credentials import saved_key_names
from tenants.users import find_user
from twitter.digests.first_digest import digest_now
from twitter.polling.readers import BILLED
from twitter.ranking.taste import newest_feedback
from twitter.watchlist import watching
from twitter.watchlist.offers import NOT_RESUMED, previews_of, waiting_for_x
from twitter.watchlist.topics import offer_topics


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


@routes.button("watch_mine")
def ask_for_own_sources(chat: Chat) -> None:
    chat.expect(take_handles, is_mine=True)
    chat.say("ask_own_sources", has_token=GITHUB_KEY in saved_key_names(chat.id))


@routes.answer("take_handles")
def take_handles(chat: Chat, text: str, *, is_mine: bool = False) -> None:
    named = re.sub(r"(?i)^(--|—)?mine:?\s+", "", text)
    is_mine = is_mine or named != text
    if is_mine or not (topics := offer_topics(chat.user, text)):
        chat.later(look_up_handles, text=named, is_mine=is_mine)
        return
    for topic in topics:
        chat.say("topic", offer_id=topic.pk)
    if chat.question and "sources" in chat.user.setup_left:
        chat.reopen(chat.question)


@routes.job("look_up_handles")
def look_up_handles(chat: Chat, context: Context, *, text: str, is_mine: bool = False) -> None:
    context.held_back = held_back(chat.id)
    _report(chat, watching.watch(context, text, is_mine=is_mine), is_mine=is_mine)


@routes.button("offer")
def decide_on_offer(chat: Chat, offer_id: int, is_wanted: bool) -> None:
    offer = previews_of(chat.id).get(pk=offer_id)
    chat.carry_on()
    if offer.accepted_at:
        chat.toast = "already_watching"
    elif is_wanted:
        chat.later(accept_offer, offer_id=offer_id)
    else:
        offer.delete()
        chat.show("offer_declined")


@routes.job("accept_offer")
def accept_offer(chat: Chat, context: Context, *, offer_id: int) -> None:
    context.held_back = held_back(chat.id)
    is_mine = previews_of(chat.id).get(pk=offer_id).is_mine
    _report(chat, watching.accept_offer(context, offer_id), is_mine=is_mine)


@receiver(watching.feeds_resumed)
def start_resumed_feeds(chat_id: int, **_: object) -> None:
    Chat(find_user(chat_id)).later(mark_places, quietly=True)


@routes.job("mark_places")
def mark_places(chat: Chat, context: Context) -> None:
    watching.mark_places(context)


@routes.button("catch_up")
def ask_for_digest(chat: Chat, paid_sources: int) -> None:
    """`paid_sources` is how many on X the button's price was for."""
    sources = watching.sources_of(chat.id).filter(is_paused=False)
    chat.carry_on()
    if not chat.user.is_working:
        raise InvalidInput("You have paused me. Send /resume first.")
    if paid_sources and chat.user.restored_at:
        raise InvalidInput(NOT_RESUMED)
    if paid_sources and sources.filter(kind__in=BILLED).count() > paid_sources:
        chat.show("first_digest")
    else:
        chat.later(send_first_digest, with_x=bool(paid_sources))


@routes.job("send_first_digest")
def send_first_digest(chat: Chat, context: Context, *, with_x: bool) -> None:
    allowance = Allowance(context.tenant, held_back=held_back(chat.id))
    is_new_reader = not newest_feedback(chat.id).exists()
    chat.show("caught_up", is_new_reader=is_new_reader, **asdict(digest_now(context, allowance, with_billed=with_x)))


def _report(chat: Chat, watched: watching.Watched, *, is_mine: bool = False) -> None:
    if any(found for name, found in asdict(watched).items() if name != "previews"):
        # What could not be watched is named as it was typed, which may be with its key.
        chat.show_sealed("watched", is_mine=is_mine, **asdict(watched))
    for offer_id in watched.previews:
        chat.show("offer", offer_id=offer_id)
    carry_on_after(chat, watched)


def carry_on_after(chat: Chat, watched: watching.Watched) -> None:
    """Go on with setting up, or, if nothing came of it, go on asking."""
    if (
        watched.added
        or watched.already
        or watched.left_off
        or waiting_for_x(chat.id).filter(pk__in=watched.previews).exists()
    ):
        onboarding.finish(chat, "sources")
    elif chat.question:
        chat.reopen(chat.question)


onboarding.prompts["sources"] = ask_for_handles
