"""Onboarding. Each step is also a setting, so this only knows what comes next."""

from collections.abc import Callable
from typing import Literal, get_args

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from tenants.context import GEMINI_KEY
from tenants.credentials import saved_key_names

Step = Literal["x", "gemini", "zone", "interests", "budget", "accounts"]
STEPS: tuple[Step, ...] = get_args(Step)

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
def skip(chat: Chat, step: Step) -> None:
    if not finish(chat, step):
        chat.toast = "already_done"
        chat.carry_on()


def finish(chat: Chat, *steps: str) -> bool:
    """If onboarding was waiting on any of these steps, move on and return True."""
    chat.user.refresh_from_db(fields=["setup_left"])
    left = [step for step in chat.user.setup_left if step not in steps]
    if left == chat.user.setup_left:
        return False
    chat.user.change(setup_left=left)
    if left:
        prompts[left[0]](chat)
    else:
        chat.say("setup_done", has_gemini=GEMINI_KEY in saved_key_names(chat.id))
    return True
