"""Who is acting: a person in their own chat, a member of a team, a token or the operator.

A door names its actor once, with `acting_as`, and every use case under it asks `current_actor`. Where no door has
named one, it is the operator, whose commands and scheduled work can never approve a team's post.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Protocol

from tenants.errors import Forbidden
from tenants.models import Member, Role, Tenant

_WHO = {Role.WRITER: "a member", Role.APPROVER: "an approver or an owner", Role.OWNER: "an owner"}


class Token(Protocol):
    @property
    def can_schedule(self) -> bool: ...

    def has_proposed(self, draft_id: int) -> bool: ...


@dataclass(frozen=True)
class Actor:
    """`title` is what consent records. A team's token also has the member who made it, if one did."""

    title: str
    member: Member | None = None
    token: Token | None = None

    def has(self, role: Role) -> bool:
        """Only members have roles, so nobody else lacks one."""
        return self.member is None or self.member.has(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise Forbidden(only(role))


USER = Actor("the user")
OPERATOR = Actor("the operator")

_current: ContextVar[Actor] = ContextVar("actor", default=OPERATOR)


def only(role: Role) -> str:
    return f"Only {_WHO[role]} of this team can do that."


def as_member(member: Member) -> Actor:
    return Actor("a member", member)


def actor_for(tenant: Tenant, user_id: int) -> Actor | None:
    """Find what this Telegram user is to the tenant at this moment. None is a stranger."""
    if not tenant.is_team:
        return USER if user_id == tenant.chat_id else None
    member = Member.objects.for_chat(tenant.chat_id).exclude(role="").filter(user_id=user_id).first()
    return as_member(member) if member else None


def current_actor() -> Actor:
    return _current.get()


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    previous = _current.set(actor)
    try:
        yield
    finally:
        _current.reset(previous)
