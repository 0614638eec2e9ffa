"""Who is in a team, and in what role."""

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

from tenants import users
from tenants.actors import current_actor
from tenants.errors import InvalidInput
from tenants.models import Member, Role, Tenant
from tenants.outbox import notify

MAX_MEMBERS = 30

# Sent with `member`, in the transaction that takes their role away. Whatever lets them in must end with it.
role_lost = Signal()


def members_of(chat_id: int, at_least: Role = Role.WRITER) -> QuerySet[Member]:
    roles = [role for role in Role if role.covers(at_least)]
    return Member.objects.for_chat(chat_id).filter(role__in=roles).order_by("joined_at", "pk")


def memberships_of(user_id: int) -> QuerySet[Member]:
    """Select a person's place in every team, including those that they have left."""
    return Member.unscoped.filter(user_id=user_id).select_related("chat").order_by("pk")


@transaction.atomic
def set_role(team: Tenant, user_id: int, role: Role, *, name: str = "") -> Member:
    current_actor().require(Role.OWNER)
    users.require_person(user_id)
    _lock(team)
    member, _ = Member.objects.for_chat(team.chat_id).get_or_create(user_id=user_id)
    if not member.role and members_of(team.chat_id).count() >= MAX_MEMBERS:
        raise InvalidInput(f"A team can have {MAX_MEMBERS} members. Remove one first.")
    if role != Role.OWNER:
        _require_another_owner(member)
    member.role, member.name = role, name or member.name
    member.save()
    return member


@transaction.atomic
def remove(team: Tenant, member_id: int) -> Member:
    current_actor().require(Role.OWNER)
    _lock(team)
    member = Member.objects.for_chat(team.chat_id).get(pk=member_id)
    _require_another_owner(member)
    _take_role(member)
    return member


@transaction.atomic
def leave(team: Tenant, user_id: int) -> Member | None:
    """Note that someone has gone, which nobody can refuse. Returns the member, if they had a role.

    The last owner is followed by the approver who has been there longest. With none, the team is paused, since
    nobody would be left who could stop its spending or its queue.
    """
    _lock(team)
    if (member := members_of(team.chat_id).filter(user_id=user_id).first()) is None:
        return None
    was_last_owner, heir = _is_last_owner(member), None
    _take_role(member)
    if was_last_owner and (heir := members_of(team.chat_id, Role.APPROVER).first()):
        heir.role = Role.OWNER
        heir.save()
    elif was_last_owner:
        users.pause(team)
    notify(team.chat_id, "member_left", member_id=member.pk, was_last_owner=was_last_owner, heir_id=heir and heir.pk)
    return member


@transaction.atomic
def forget(member: Member) -> None:
    """Erase who they are, and so their role. What they wrote is the team's, and stays."""
    if member.user_id:
        leave(member.chat, member.user_id)
    Member.objects.for_chat(member.chat_id).filter(pk=member.pk).update(user_id=None, name="")


@transaction.atomic
def forget_everywhere(user_id: int) -> None:
    for member in memberships_of(user_id):
        forget(member)


def note_name(member: Member, name: str) -> None:
    if name and name != member.name:
        member.name = name
        members_of(member.chat_id).filter(pk=member.pk).update(name=name)


def set_self_approval(team: Tenant, *, is_allowed: bool) -> None:
    current_actor().require(Role.OWNER)
    team.change(allows_self_approval=is_allowed)


def _lock(team: Tenant) -> None:
    """So that two owners cannot each step down, trusting that the other stays."""
    Tenant.objects.exclude(group_id=None).select_for_update(no_key=True).get(pk=team.chat_id)


def _is_last_owner(member: Member) -> bool:
    return member.role == Role.OWNER and not members_of(member.chat_id, Role.OWNER).exclude(pk=member.pk).exists()


def _require_another_owner(member: Member) -> None:
    if _is_last_owner(member):
        raise InvalidInput(f"{member} is the only owner. Make someone else an owner first.")


def _take_role(member: Member) -> None:
    member.role = ""
    member.save(update_fields=["role"])
    role_lost.send(Member, member=member)
