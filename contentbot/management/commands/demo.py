from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from contentbot.demo import playground, tour
from contentbot.demo.isolation import enter_throwaway_home
from contentbot.management import base

OPENING = """\
This is the real contentbot, in a throwaway home. X, Telegram, Gemini and a blog are
simulated on this machine, and so are Ada's scores and drafts. The people are invented.
"""


class Command(base.Command):
    help = "Run the real cycle against simulated services, in a throwaway home, with no keys."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--serve", action="store_true", help="stay up, with a chat page and the admin")

    def handle(self, *, serve: bool, **_: Any) -> None:
        enter_throwaway_home("demo", settings.HOME)
        self._say(OPENING)
        with suppress(KeyboardInterrupt):
            (playground if serve else tour).run(self._say)

    def _say(self, text: str) -> None:
        self.stdout.write(f"{text}\n")
        self.stdout.flush()
