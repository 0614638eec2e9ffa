"""/settings, /taste and /voice."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.accounts import connections
from contentbot.bot.handlers.schedule import times
from contentbot.bot.handlers.setup import onboarding
from publishing.results import summary
from publishing.schedule import scheduling
from publishing.writer import voice
from tenants import users
from tenants.context import Context
from tenants.models import Tenant
from tenants.parsing.clock import parse_clock_range, parse_clocks, reading_named, readings_of_clocks, readings_of_range
from tenants.parsing.zones import find_zone
from twitter.ranking import taste
from twitter.watchlist import watching

Field = Literal[
    "zone",
    "interests",
    "language",
    "budget",
    "page_size",
    "quiet",
    "digest_times",
    "slots",
    "preferences",
    "profile",
    "banned",
    "threshold",
    "about",
]
Clearable = Literal["interests", "language", "quiet", "digest_times", "profile", "banned", "about"]

# How each typed setting is saved, and the screen that shows it. Empty text clears it.
_TYPED: dict[str, tuple[Callable[[Tenant, str], None], str]] = {
    "interests": (users.set_interests, "settings"),
    "language": (users.set_language, "settings"),
    "budget": (users.set_budget, "settings"),
    "page_size": (users.set_page_size, "settings"),
    "quiet": (lambda user, text: users.set_quiet_hours(user, parse_clock_range(text) if text else None), "settings"),
    "digest_times": (lambda user, text: users.set_digest_times(user, parse_clocks(text) if text else []), "settings"),
    "threshold": (watching.set_default_threshold, "settings"),
    "slots": (scheduling.set_slots, "queue"),
    "preferences": (lambda user, text: taste.set_preferences(user.chat_id, text), "taste"),
    "profile": (lambda user, text: voice.set_profile(user.chat_id, text), "voice"),
    "about": (lambda user, text: voice.set_about(user.chat_id, text), "voice"),
    "banned": (lambda user, text: voice.set_banned_phrases(user.chat_id, text), "voice"),
}
# For the settings that are times: what the text could mean, if it lacks an am or a pm.
_READINGS = {"quiet": readings_of_range, "digest_times": readings_of_clocks, "slots": readings_of_clocks}


@routes.button("set")
def ask_for(chat: Chat, field: Field) -> None:
    chat.expect(take_setting, field=field)
    chat.say("ask_setting", field=field)


@routes.answer("take_setting")
def take_setting(chat: Chat, text: str, *, field: Field, readings: Sequence[str] = ()) -> None:
    if field == "zone":
        chat.later(look_up_zone, place=text)
        return
    text = reading_named(text, readings)
    if field in _READINGS and (readings := _READINGS[field](text)):
        chat.expect(take_setting, field=field, readings=readings)
        times.ask_about_setting(chat, readings, field=field)
        return
    save, screen = _TYPED[field]
    save(chat.user, text)
    if not onboarding.finish(chat, field):
        chat.show(screen)


@routes.button("reading")
def choose_reading(chat: Chat, field: Literal["quiet", "digest_times", "slots"], checksum: int) -> None:
    state = chat.interrupted.state if chat.interrupted else {}
    readings = state.get("readings", ()) if state.get("field") == field else ()
    if chosen := next((reading for reading in readings if times.checksum_of(reading) == checksum), None):
        if "connection_id" in state:
            connections.take_setting(chat, chosen, connection_id=state["connection_id"], field="slots")
        else:
            take_setting(chat, chosen, field=field)
    elif readings:
        chat.carry_on()
        times.ask_about_setting(chat, readings, field=field)
    else:
        chat.show(_TYPED[field][1])


@routes.button("clear")
def clear(chat: Chat, field: Clearable) -> None:
    take_setting(chat, "", field=field)


@routes.button("rhythm")
def choose_rhythm(chat: Chat, rhythm: users.Rhythm) -> None:
    users.set_rhythm(chat.user, rhythm)
    if not onboarding.finish(chat, "digest_times"):
        chat.show("settings")


@routes.button("language")
def choose_language(chat: Chat, code: str) -> None:
    users.set_language(chat.user, code)
    if chat.interrupted and chat.interrupted.state.get("field") != "language":
        chat.show("language_set")
        chat.carry_on()
    else:
        chat.show("settings")


@routes.button("threshold")
def choose_threshold(chat: Chat, score: int) -> None:
    take_setting(chat, str(score), field="threshold")


@routes.job("look_up_zone")
def look_up_zone(chat: Chat, context: Context, *, place: str) -> None:
    chat.user.change(timezone=find_zone(place))
    chat.show("zone_set")
    onboarding.finish(chat, "zone")


@routes.button("switch")
def switch(chat: Chat, setting: Literal["native_quotes", "summary", "urgent"], is_on: bool) -> None:
    if setting == "summary":
        summary.set_wants_summary(chat.user, is_on)
    elif setting == "urgent":
        users.set_urgent(chat.user, is_on)
    else:
        chat.user.change(native_quotes=is_on)
    chat.show("settings")


@routes.button("reset_taste")
def reset_taste(chat: Chat, is_confirmed: bool) -> None:
    if is_confirmed:
        taste.reset(chat.id)
    chat.show("taste", is_confirming=not is_confirmed)


@routes.button("build_voice")
def start_building_voice(chat: Chat) -> None:
    chat.later(build_voice)


@routes.job("build_voice")
def build_voice(chat: Chat, context: Context) -> None:
    voice.build_profile(context)
    chat.show("voice")


onboarding.prompts["zone"] = partial(ask_for, field="zone")
onboarding.prompts["interests"] = partial(ask_for, field="interests")
onboarding.prompts["budget"] = partial(ask_for, field="budget")
onboarding.prompts["threshold"] = partial(ask_for, field="threshold")
onboarding.prompts["digest_times"] = partial(ask_for, field="digest_times")
