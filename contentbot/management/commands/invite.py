from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from contentbot.bot.client import invite_link
from contentbot.management import base
from tenants.users import create_invite


class Command(base.Command):
    help = "Print a link that lets one person join."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--note", default="", help="who it is for, shown in the admin")

    def handle(self, *, note: str, **_: Any) -> None:
        self.stdout.write(invite_link(create_invite(note[:200]).code))
        if settings.SIGNUP == "open":
            self.stderr.write("Sign-up is open, so anyone can join without this link, and it is not used up.")
