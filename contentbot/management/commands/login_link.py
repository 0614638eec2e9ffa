from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from contentbot.web.sessions import make_link


class Command(base.Command):
    help = "Print a link that signs a person in to the web app. It works once, within 15 minutes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID", help="a person's, not a group's")

    def handle(self, *, chat_id: int, **_: Any) -> None:
        self.stdout.write(make_link(chat_id))
