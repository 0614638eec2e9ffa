"""Who has stopped since the backup, as far as the database that it replaces can say."""

from datetime import datetime
from typing import NamedTuple

from django.db import DatabaseError
from django.utils import timezone

from tenants.models import Member, Role, Tenant
from tenants.teams import members


class Standing(NamedTuple):
    joined_at: datetime
    is_active: bool
    paused_at: datetime | None
    blocked_at: datetime | None


def read_standings() -> dict[int, Standing]:
    """Call it outside a transaction. A database that is being replaced may be empty or damaged."""
    try:
        return {pk: Standing(*rest) for pk, *rest in Tenant.objects.values_list("pk", *Standing._fields)}
    except DatabaseError:
        return {}


def read_members() -> list[Member]:
    """Like `read_standings`."""
    try:
        return list(Member.unscoped.order_by("pk"))
    except DatabaseError:
        return []


def keep_out(later_members: list[Member]) -> None:
    """Nobody gets back a role that they have lost since, or a name that they have had erased."""
    for later in later_members:
        if (member := Member.unscoped.filter(pk=later.pk, joined_at=later.joined_at).first()) is None:
            continue
        if later.user_id is None:
            members.forget(member)
        elif member.role and not later.has(Role(member.role)):
            members.leave(member.chat, later.user_id)
            later.save()


def keep_stopped(standings: dict[int, Standing]) -> None:
    """One who has been erased since is paused, not erased again: the restore may be meant to bring them back."""
    users = list(Tenant.objects.all())
    if not any(user.pk in standings and standings[user.pk].joined_at == user.joined_at for user in users):
        return  # That was some other installation.
    for user in users:
        if later := standings.get(user.pk):
            user.change(
                is_active=user.is_active and later.is_active,
                paused_at=user.paused_at or later.paused_at,
                blocked_at=user.blocked_at or later.blocked_at,
            )
        else:
            user.change(paused_at=timezone.now())
