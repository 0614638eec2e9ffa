"""One user's keys, tried with their services."""

from collections.abc import Iterator
from functools import partial

from django.conf import settings

from contentbot.ops.doctor.findings import Finding, ask_service, failed, note
from tenants.clients.errors import NeedsUser, Reason
from tenants.context import HEYGEN_KEY, Context, open_context
from tenants.credentials import saved_key_names

MODEL_SETTINGS = ("GEMINI_SCORING_MODEL", "GEMINI_DRAFTING_MODEL", "GEMINI_IMAGE_MODEL")


def check_user(chat_id: int) -> Iterator[Finding]:
    ask = partial(ask_service, fix=f"Save working keys with `add_user {chat_id}`, or the user can in /settings.")
    with open_context(chat_id) as context:
        if not context.tenant.is_working:
            yield note(f"Chat {chat_id}", "Disabled, paused or has blocked the bot, so nothing is read or published.")
        yield ask(f"Chat {chat_id}, X", partial(_x_account, context), address="X_API_URL")
        missing_models: list[str] = []
        yield ask(f"Chat {chat_id}, Gemini", partial(_gemini_key, context, missing_models), address="GEMINI_API_URL")
        for name in missing_models:
            fix = f"Set {name} to a model that Google still offers."
            yield failed(f"Chat {chat_id}, Gemini", f"There is no model {getattr(settings, name)}.", fix=fix)
        if HEYGEN_KEY in saved_key_names(chat_id):
            yield ask(f"Chat {chat_id}, HeyGen", partial(_heygen_key, context), address="HEYGEN_API_URL")


def _x_account(context: Context) -> str:
    return f"The keys work as @{context.x.me().handle}, and X does not mark them read-only."


def _gemini_key(context: Context, missing_models: list[str]) -> str:
    for name in MODEL_SETTINGS:
        try:
            context.gemini.check(getattr(settings, name))
        except NeedsUser as error:
            if error.reason != Reason.GEMINI_MODEL:
                raise
            missing_models.append(name)
    found = [getattr(settings, name) for name in MODEL_SETTINGS if name not in missing_models]
    return f"The key works. Models found: {', '.join(found) or 'none'}."


def _heygen_key(context: Context) -> str:
    context.heygen.check()
    return "The key works."
