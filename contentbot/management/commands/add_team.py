from argparse import ArgumentTypeError
from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from tenants.errors import InvalidInput
from tenants.models import Role
from tenants.teams.founding import add_team
from tenants.teams.members import members_of
from twitter.watchlist.watching import resume_user

_MEMBER = "USER_ID:owner|approver|writer"


class Command(base.Command):
    help = "Add or update a team. Members who are not named keep their roles. Other commands then take the group's id."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("group_id", type=base.chat_id, metavar="GROUP_CHAT_ID")
        parser.add_argument("--member", type=_member, action="extend", nargs="+", default=[], metavar=_MEMBER)

    def handle(self, *, group_id: int, member: list[tuple[int, Role]], **_: Any) -> None:
        if len(roles := dict(member)) < len(set(member)):
            raise InvalidInput("One person is given two roles. Give each just one.")
        team = add_team(group_id, roles)
        resume_user(team, is_active=True, blocked_at=None)
        listed = ", ".join(f"{each.user_id} ({each.role})" for each in members_of(team.chat_id))
        self.stdout.write(f"Saved the team {team}. Its members are {listed}.")
        self.stdout.write("The bot must be in the group. Give the team keys with add_user, and accounts with connect.")
        self.warn_if_stopped(team)


def _member(text: str) -> tuple[int, Role]:
    user_id, _, role = text.partition(":")
    if (role := role.strip().lower()) not in Role.values:
        raise ArgumentTypeError(f"give {_MEMBER}, such as 123456789:owner.")
    return base.chat_id(user_id), Role(role)
