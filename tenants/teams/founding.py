"""Making a team of a group, and following the group when Telegram gives it another id."""

import hashlib
import re
import secrets
from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from tenants.errors import InvalidInput
from tenants.models import Role, TeamLink, Tenant
from tenants.teams.members import members_of, memberships_of, set_role
from tenants.users import MAX_CHAT_ID, use_invite

LINK_LASTS = timedelta(days=1)
MAX_TEAMS_OWNED = 5
CODE = re.compile(r"([0-9]{1,16})-([0-9a-f]{24})")


def team_at(group_id: int) -> Tenant | None:
    """Find the team whose group has this id, or had it before an upgrade."""
    return Tenant.objects.exclude(group_id=None).filter(Q(group_id=group_id) | Q(chat_id=group_id)).first()


def needs_invite(user: Tenant) -> bool:
    """A team is one more tenant, so it is let in as a person is. A link that was never used keeps its invite."""
    return settings.SIGNUP != "open" and not TeamLink.objects.for_chat(user.chat_id).filter(is_invited=True).exists()


@transaction.atomic
def allow_team(user: Tenant, *, invite: str = "") -> None:
    """Let the user make one team, with the code that `issue_code` then gives."""
    _require_room(user.chat_id)
    if needs_invite(user) and not use_invite(invite):
        raise InvalidInput("That invite is not known, or has been used. Ask this bot’s operator for a new one.")
    invited = {} if settings.SIGNUP == "open" else {"is_invited": True}
    TeamLink.objects.for_chat(user.chat_id).update_or_create(defaults={"created_at": timezone.now(), **invited})


def issue_code(user: Tenant) -> str:
    """Give the user's link a new code, to be shown at once. Any earlier one stops working."""
    link, secret = TeamLink.objects.for_chat(user.chat_id).get(), secrets.token_hex(12)
    link.digest = _digest(secret)
    link.save(update_fields=["digest"])
    return f"{user.chat_id}-{secret}"


def open_links(user_id: int) -> QuerySet[TeamLink]:
    recent = TeamLink.objects.for_chat(user_id).filter(created_at__gt=timezone.now() - LINK_LASTS)
    return recent.filter(Q(is_invited=True) if settings.SIGNUP != "open" else Q(), chat__is_active=True)


@transaction.atomic
def found_team(code: str, group_id: int, *, name: str, topic_id: int | None) -> Tenant | None:
    """Use the code up, and make whoever was given it the owner. Returns None if it is no good."""
    if not (parts := CODE.fullmatch(code)):
        return None
    link = open_links(int(parts[1])).filter(digest=_digest(parts[2])).select_for_update(of=["self"]).first()
    if link is None or Tenant.objects.filter(pk=group_id).exists():
        return None
    founder = link.chat
    team = Tenant.objects.create(
        chat_id=group_id,
        group_id=group_id,
        topic_id=topic_id,
        name=name,
        timezone=founder.timezone,
        # Or each new team would be another allowance of the operator's money.
        budget_cap=None if link.is_invited else Decimal(0),
    )
    set_role(team, founder.chat_id, Role.OWNER, name=founder.name)
    link.delete()
    return team


@transaction.atomic
def add_team(group_id: int, roles: Mapping[int, Role]) -> Tenant:
    """For the operator. Members who are not named keep their roles."""
    if not -MAX_CHAT_ID <= group_id < 0:
        raise InvalidInput(f"{group_id} cannot be a group: a group’s id is negative, such as -1001234567890.")
    team = team_at(group_id) or Tenant.objects.update_or_create(chat_id=group_id, defaults={"group_id": group_id})[0]
    # Owners first, so that one can take over from another in one go.
    for user_id, role in sorted(roles.items(), key=lambda pair: pair[1] != Role.OWNER):
        set_role(team, user_id, role)
    if not members_of(team.chat_id, Role.OWNER).exists():
        raise InvalidInput("A team needs an owner. Name one with --member USER_ID:owner.")
    return team


def follow_upgrade(old_id: int, new_id: int) -> bool:
    """Say whether that was news. Telegram tells of it up to three times, in any order."""
    is_known = Tenant.objects.filter(group_id=new_id).exists()
    return not is_known and bool(Tenant.objects.filter(group_id=old_id).update(group_id=new_id))


def _require_room(user_id: int) -> None:
    if memberships_of(user_id).filter(role=Role.OWNER).count() >= MAX_TEAMS_OWNED:
        raise InvalidInput(f"You own {MAX_TEAMS_OWNED} teams, which is the limit.")


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
