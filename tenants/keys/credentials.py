"""Saving a user's keys, each after a check with its service."""

import re
from collections.abc import Callable

from django.conf import settings

from tenants.billing import ledger
from tenants.clients.x.signin import SignIn, Token
from tenants.context import (
    GEMINI_KEY,
    GITHUB_KEY,
    HEYGEN_KEY,
    MODEL_FIELDS,
    MODEL_KEY,
    MODEL_PRICE,
    X_TOKEN_KEYS,
    Context,
)
from tenants.erasing import restore_spend
from tenants.errors import InvalidInput
from tenants.keys.encryption import seal
from tenants.llm.model_choice import OwnServer, Trial, record_choice
from tenants.models import Connection, Credential, Tenant
from tenants.problems import service_problems
from tenants.users import require_person

CHECK_SECONDS = 90


def require_well_formed(chat_id: int, keys: dict[str, str]) -> None:
    if not Tenant.objects.filter(chat_id=chat_id).exists():
        require_person(chat_id)
    for name, value in keys.items():
        if not re.fullmatch(r"[!-~]{1,500}", value) and (name, value) != (MODEL_KEY, "") and name != MODEL_PRICE:
            raise InvalidInput(f"{name} has spaces or unusual characters in it. Copy it again.")


def check_keys(chat_id: int, keys: dict[str, str], *, try_model: Trial) -> Callable[[], None]:
    """Returns what saves them, and adds the user if they are new. Call that in a transaction.

    A model that is given becomes the user's choice: their own server, or else Gemini.
    """
    of_server = {name: value for name, value in keys.items() if name in MODEL_FIELDS}
    server = OwnServer(chat_id, of_server) if of_server else None
    keys = {name: value for name, value in keys.items() if name not in of_server}
    sealed = {name: seal(value, chat_id=chat_id, name=name) for name, value in keys.items()}
    trial = Context(Tenant(chat_id=chat_id), sealed, seconds=CHECK_SECONDS)
    if GEMINI_KEY in keys:
        trial.gemini.check(settings.GEMINI_SCORING_MODEL)
    if HEYGEN_KEY in keys:
        trial.heygen.check()
    if GITHUB_KEY in keys:
        trial.github.login()
    if server:
        server.check(try_model)

    def save() -> None:
        tenant, _ = Tenant.objects.get_or_create(chat_id=chat_id)
        rows = [Credential(name=name, sealed=value) for name, value in sealed.items()]
        Credential.objects.for_chat(chat_id).bulk_create(
            rows, update_conflicts=True, unique_fields=["chat", "name"], update_fields=["sealed", "saved_at"]
        )
        for service in {name.split("_")[0].lower() for name in sealed}:
            service_problems(chat_id).filter(reason__startswith=f"{service}_").delete()
        if server:
            server.save(tenant)
        elif GEMINI_KEY in keys:
            record_choice(tenant, Tenant.ModelChoice.GEMINI)

    return save


def read_x_with(connection: Connection, *, on_operator_app: bool) -> None:
    """Whose app the reader's keys are for decides who pays X."""
    tenant, connection.is_reader = connection.chat, True
    connection.save(update_fields=["is_reader"])
    service_problems(tenant.chat_id).filter(reason__startswith="x_").delete()
    if on_operator_app:
        restore_spend(tenant)
    elif tenant.on_operator_app:
        tenant.change(left_operator_app_on=ledger.today())
    tenant.change(on_operator_app=on_operator_app)


def saved_key_names(chat_id: int) -> set[str]:
    return set(Credential.objects.for_chat(chat_id).filter(connection=None).values_list("name", flat=True))


def can_sign_in() -> bool:
    return bool(settings.X_APP_KEY and settings.X_APP_SECRET)


def sign_in() -> SignIn:
    if not can_sign_in():
        raise InvalidInput("This bot has no X app of its own. Connect X with your own keys.")
    return SignIn(settings.X_APP_KEY, settings.X_APP_SECRET, settings.X_API_URL, settings.HTTP_TIMEOUT_SECONDS)


def keys_for_pin(request: Token, pin: str) -> dict[str, str]:
    return dict(zip(X_TOKEN_KEYS, sign_in().finish(request, pin), strict=True))
