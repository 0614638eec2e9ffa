"""Making, checking and revoking tokens. Only a token's hash is ever stored."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from contentbot.api import limits
from contentbot.api.errors import ApiError
from contentbot.api.models import MAX_LABEL, ApiToken, IdempotencyKey, Webhook
from contentbot.api.webhooks import unsubscribe
from tenants.actors import acting_as, current_actor
from tenants.errors import InvalidInput
from tenants.keys.keytext import API_TOKEN_PREFIX, looks_like_key
from tenants.models import Member, Tenant
from tenants.outbox import notify
from tenants.parsing.validation import within
from tenants.teams.members import role_lost

MAX_TOKENS = 20
_USE_NOTED_EVERY = timedelta(minutes=1)


def tokens_of(chat_id: int) -> QuerySet[ApiToken]:
    return ApiToken.objects.for_chat(chat_id).filter(revoked_at=None).order_by("pk")


def check_new(chat_id: int, label: str) -> str:
    """Return the label as it would be stored, if the user can have another token of that name."""
    label = within(" ".join(label.split()), MAX_LABEL)
    if not label or looks_like_key(label):
        raise InvalidInput("Give the token a name that says what will use it, such as “GitHub Actions”.")
    if tokens_of(chat_id).count() >= MAX_TOKENS:
        raise InvalidInput(f"There are {MAX_TOKENS} tokens already, which is the limit. Revoke one first.")
    return label


def create_token(chat_id: int, label: str, *, can_schedule: bool) -> ApiToken:
    """Add a token, which has no secret until `issue_secret` gives it one. A team's can only propose."""
    return ApiToken.objects.for_chat(chat_id).create(
        label=check_new(chat_id, label),
        can_schedule=can_schedule and not Tenant.objects.get(pk=chat_id).is_team,
        member=current_actor().member,
    )


def issue_secret(token: ApiToken) -> str:
    """Give the token a new secret, to be shown at once. Any earlier one stops working."""
    secret = API_TOKEN_PREFIX + secrets.token_hex(24)
    _row(token).update(digest=_digest(secret))
    return secret


@transaction.atomic
def revoke(token: ApiToken) -> None:
    if not _row(token).update(revoked_at=timezone.now(), digest=""):
        raise InvalidInput("That token is already revoked.")
    IdempotencyKey.objects.for_chat(token.chat_id).filter(token=token).delete()
    # Locked first, so that no delivery is added to one as it goes.
    for webhook in Webhook.objects.for_chat(token.chat_id).filter(token=token).order_by("pk").select_for_update():
        unsubscribe(webhook)


@receiver(role_lost)
def _revoke_those_of(member: Member, **_: object) -> None:
    for token in tokens_of(member.chat_id).filter(member=member).select_for_update(no_key=True):
        revoke(token)


def reinstate(token: ApiToken) -> None:
    if not _row(token).filter(is_suspended=True).update(is_suspended=False):
        raise InvalidInput("That token is not suspended.")


def suspend_after_restore() -> None:
    """Turn off every token until its user says otherwise, since any may have been revoked after the backup."""
    tokens = ApiToken.unscoped.filter(revoked_at=None)
    for chat_id in set(tokens.values_list("chat_id", flat=True)):
        notify(chat_id, "tokens", news="restored")
    tokens.update(is_suspended=True)


def authenticate(request: HttpRequest) -> ApiToken:
    """Return the request's token, and count the request against its user's rate."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    found = ApiToken.unscoped.filter(digest=_digest(secret.strip())).select_related("chat")
    token = require_working(found.first() if scheme.lower() == "bearer" else None)
    limits.count_request(token.chat_id)
    now = timezone.now()
    if token.last_used_at is None or abs(now - token.last_used_at) > _USE_NOTED_EVERY:
        _row(token).update(last_used_at=now)
    return token


def require_working(token: ApiToken | None) -> ApiToken:
    challenge = {"WWW-Authenticate": "Bearer"}
    if token is None or token.revoked_at:
        message = "The bearer token is missing, wrong or revoked. Send /token to the bot for one."
        raise ApiError("unauthorized", message, headers=challenge)
    if token.is_suspended:
        message = "This token has been off since the bot was restored from a backup. Turn it on with /token."
        raise ApiError("unauthorized", message, headers=challenge)
    if not token.chat.is_active:
        raise ApiError("forbidden", "The operator has disabled this user.")
    return token


@contextmanager
def writing(token: ApiToken) -> Iterator[None]:
    """Act as the token, in a transaction in which none of the user's others writes and it is not revoked."""
    with transaction.atomic(), acting_as(token.actor):
        if token not in tokens_of(token.chat_id).select_for_update(no_key=True):
            require_working(None)
        yield


def _row(token: ApiToken) -> QuerySet[ApiToken]:
    return tokens_of(token.chat_id).filter(pk=token.pk)


def _digest(secret: str) -> str:
    # A secret is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
