"""Onboarding. Each step is also a setting, so this only knows what comes next."""

import re
from collections.abc import Callable
from itertools import dropwhile
from typing import Literal, get_args

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from tenants.llm.model_choice import has_model
from tenants.models import Notice, Tenant
from twitter.watchlist.offers import waiting_for_x

Step = Literal["interests", "sources", "model", "account", "budget", "threshold", "zone", "digest_times"]
STEPS: tuple[Step, ...] = get_args(Step)
# As the Skip buttons of earlier releases name them.
FormerStep = Literal["accounts", "gemini", "x"]
_RENAMED = {"accounts": "sources", "gemini": "model", "x": "account"}

_SKIP = re.compile(r"\W*(skip( (it|this|that))?( for now)?|(maybe )?later|not now|next|pass)\W*", re.IGNORECASE)
_NOTHING = re.compile(r"\W*(no|none|nothing|no,? thanks)\W*", re.IGNORECASE)

# How to ask for each step, filled in by the module that takes the answer.
prompts: dict[str, Callable[[Chat], None]] = {}


@routes.command("start")
def start(chat: Chat, _: str) -> None:
    if not chat.user.setup_left:
        chat.say("help")
        return
    chat.say("welcome", is_new=len(chat.user.setup_left) == len(STEPS))
    prompts[chat.user.setup_left[0]](chat)


@routes.button("skip")
def skip(chat: Chat, step: Step | FormerStep) -> None:
    if (name := _RENAMED.get(step, step)) in chat.user.setup_left:
        finish(chat, name)
    else:
        chat.toast = "already_done"
        chat.carry_on()


def take_typed_skip(chat: Chat, question: Question, text: str) -> bool:
    """Take "skip" for the button of that name, and not for the user's interests. Says whether it was one."""
    asked = current_question(chat)
    if asked and (asked.name, asked.state.get("field")) == (question.name, question.state.get("field")):
        step = chat.user.setup_left[0]
        is_skip = _SKIP.fullmatch(text) or (step in ("interests", "sources") and _NOTHING.fullmatch(text))
        return bool(is_skip) and finish(chat, step)
    if question.name in ("take_setting", "take_handles") and not question.is_aside and _SKIP.fullmatch(text):
        chat.say("left_as_is")
        return True
    return False


def finish(chat: Chat, *steps: str) -> bool:
    """If onboarding was waiting on any of these steps, move on and return True."""
    chat.user.refresh_from_db()
    if "account" in steps and chat.user.x_reader:
        for offer in waiting_for_x(chat.id):
            chat.say("offer", offer_id=offer.pk)
    left = [step for step in chat.user.setup_left if step not in steps]
    if left == chat.user.setup_left:
        # That was a detour, such as correcting the time zone.
        if current_question(chat) and not chat.open_question():
            prompts[left[0]](chat)
        return False
    left = list(dropwhile(lambda step: _is_moot(chat.user, step), left))
    chat.user.change(setup_left=left)
    if left:
        prompts[left[0]](chat)
    else:
        chat.say("setup_done", has_gemini=has_model(chat.user))
        chat.say("first_digest")
    return True


def current_question(chat: Chat) -> Question | None:
    """Return what setup is waiting to hear, from /start until it ends or the user leaves it with /cancel."""
    turns = Notice.objects.for_chat(chat.id).filter(kind__in=["welcome", "cancelled"]).order_by("pk")
    if not chat.user.setup_left or turns.values_list("kind", flat=True).last() != "welcome":
        return None
    match step := chat.user.setup_left[0]:
        case "sources":
            return Question("take_handles", {})
        case "model" | "account":
            return Question("take_key", {"service": "gemini" if step == "model" else "x", "so_far": {}})
    return Question("take_setting", {"field": step})


def _is_moot(user: Tenant, step: str) -> bool:
    """With no model the default threshold will do for a start, and with no X either nothing costs money."""
    return (step == "threshold" or (step == "budget" and not user.x_reader)) and not has_model(user)
