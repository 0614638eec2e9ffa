"""Sign-in links, and the sessions that they become. Only the hash of either's secret is stored."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from contentbot.web import address
from contentbot.web.models import WebJob, WebSession
from tenants import users
from tenants.actors import Actor, actor_for
from tenants.errors import InvalidInput
from tenants.models import Member, Tenant
from tenants.teams.members import memberships_of, role_lost

LINK_LASTS = timedelta(minutes=15)
SESSION_LASTS = timedelta(days=30)


def places_of(user_id: int) -> dict[Tenant, str]:
    """Where a person may work, and in what role: their own chat, with none, and then their teams."""
    users.require_person(user_id)
    own = Tenant.objects.filter(pk=user_id).first()
    if own and not own.is_active:
        raise users.UnknownUser(f"The user with chat id {user_id} is disabled.")
    teams = {each.chat: each.role for each in memberships_of(user_id).exclude(role="") if each.chat.is_active}
    if not (places := ({own: ""} if own else {}) | teams):
        raise users.UnknownUser(f"There is no user or team member with chat id {user_id}.")
    return places


def make_link(user_id: int, *, chat_id: int | None = None) -> str:
    """It opens on that chat, or else on the first of the person's places."""
    return address.origin() + reverse("web:sign_in", args=[make_secret(user_id, chat_id=chat_id)])


def make_secret(user_id: int, *, chat_id: int | None = None) -> str:
    secret = secrets.token_urlsafe(24)
    WebSession.objects.for_chat(_place(user_id, chat_id).chat_id).create(
        user_id=user_id, digest=_digest(secret), expires_at=timezone.now() + LINK_LASTS
    )
    return secret


def find_link(secret: str) -> WebSession | None:
    return _with(secret).filter(signed_in_at=None).select_related("chat").first()


def spend_link(secret: str) -> str | None:
    """Return the new session's secret. Of two requests with one link, only one gets it."""
    new, now = secrets.token_urlsafe(32), timezone.now()
    unspent = _with(secret).filter(signed_in_at=None)
    return new if unspent.update(digest=_digest(new), signed_in_at=now, expires_at=now + SESSION_LASTS) else None


def find_session(secret: str) -> tuple[WebSession, Actor] | None:
    """With what its person is to its chat at this moment."""
    session = _with(secret).exclude(signed_in_at=None).select_related("chat").first()
    actor = session and actor_for(session.chat, session.user_id)
    return (session, actor) if session and actor else None


def switch(session: WebSession, chat_id: int) -> None:
    session.change(chat_id=_place(session.user_id, chat_id).chat_id)


def browsers_of(user_id: int) -> int:
    return _live().filter(user_id=user_id).exclude(signed_in_at=None).count()


def end_all(user_id: int) -> None:
    """Links that have not been used end too."""
    WebSession.unscoped.filter(user_id=user_id).delete()


@receiver(users.disabled)
def _end_for_disabled(chat_id: int, **_: Any) -> None:
    end_all(chat_id)
    WebSession.objects.for_chat(chat_id).delete()


@receiver(role_lost)
def _end_for_former_member(member: Member, **_: Any) -> None:
    for model in (WebSession, WebJob):
        model.objects.for_chat(member.chat_id).filter(user_id=member.user_id or 0).delete()


def _place(user_id: int, chat_id: int | None) -> Tenant:
    for place in places_of(user_id):
        if chat_id in (None, place.chat_id):
            return place
    raise InvalidInput("You are not a member of that team.")


def _live() -> QuerySet[WebSession]:
    return WebSession.unscoped.filter(expires_at__gt=timezone.now(), chat__is_active=True)


def _with(secret: str) -> QuerySet[WebSession]:
    return _live().filter(digest=_digest(secret))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
