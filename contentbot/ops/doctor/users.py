"""One user's keys, tried with their services."""

from collections.abc import Callable, Iterator
from functools import partial

from django.conf import settings

from contentbot.ops.doctor.findings import Finding, ask_service, failed, note
from publishing.networks import NETWORKS, is_by_hand, publisher_of
from tenants.clients.errors import NeedsUser, Reason
from tenants.connections import Accounts
from tenants.context import HEYGEN_KEY, Context, open_context
from tenants.keys.credentials import saved_key_names
from tenants.models import Connection, Tenant
from twitter.ranking.verdicts import try_scoring

MODEL_SETTINGS = ("GEMINI_SCORING_MODEL", "GEMINI_DRAFTING_MODEL", "GEMINI_IMAGE_MODEL")


def check_user(chat_id: int) -> Iterator[Finding]:
    ask = partial(ask_service, fix=f"Save working keys with `add_user {chat_id}`, or the user can in /settings.")
    with open_context(chat_id) as context:
        if not context.tenant.is_working:
            yield note(f"Chat {chat_id}", "Disabled, paused or has blocked the bot, so nothing is read or published.")
        yield from _check_accounts(context)
        yield from _check_model(context, ask)
        if HEYGEN_KEY in saved_key_names(chat_id):
            yield ask(f"Chat {chat_id}, HeyGen", partial(_heygen_key, context), address="HEYGEN_API_URL")
        if context.has_github:
            yield ask(f"Chat {chat_id}, GitHub", partial(_github_token, context), address="GITHUB_API_URL")


def _check_accounts(context: Context) -> Iterator[Finding]:
    if not (accounts := Accounts(context.tenant).connected):
        yield note(f"Chat {context.chat_id}", "No account is connected, so nothing is published.")
    for account in accounts:
        if not is_by_hand(account):
            yield ask_service(
                f"Chat {context.chat_id}, {account}",
                partial(_login, context.chat_id, account),
                address=account.server or NETWORKS[account.network].address_setting,
                fix=f"Renew it with `connect {context.chat_id} {account.network}`, or the user can in /settings.",
            )


def _login(chat_id: int, account: Connection) -> str:
    # A context of its own, so that a slow server uses up no other's time.
    with open_context(chat_id) as context:
        publisher_of(context, account).check()
    return "The login works."


def _check_model(context: Context, ask: Callable[..., Finding]) -> Iterator[Finding]:
    choice, subject = context.tenant.model_choice, f"Chat {context.chat_id}, model"
    if choice == Tenant.ModelChoice.SHARED:
        fix = "Check SHARED_MODEL_URL, SHARED_MODEL_NAME and SHARED_MODEL_KEY."
        yield ask(subject, partial(_completion, context), address="SHARED_MODEL_URL", fix=fix)
    elif not context.has_model:
        yield note(subject, "There is none, so the built-in ranking picks their items.")
    elif choice == Tenant.ModelChoice.OWN:
        yield ask(subject, partial(_completion, context), address="their MODEL_URL")
    else:
        subject = f"Chat {context.chat_id}, Gemini"
        missing_models: list[str] = []
        yield ask(subject, partial(_gemini_key, context, missing_models), address="GEMINI_API_URL")
        for name in missing_models:
            fix = f"Set {name} to a model that Google still offers."
            yield failed(subject, f"There is no model {getattr(settings, name)}.", fix=fix)


def _completion(context: Context) -> str:
    try_scoring(context.model)
    return f"{context.model.name} scored a sample post."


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


def _github_token(context: Context) -> str:
    return f"The token works as {context.github.login()}."
