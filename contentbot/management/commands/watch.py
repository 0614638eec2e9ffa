from typing import Any

from django.core.management.base import CommandError, CommandParser

from contentbot.management import base
from tenants.context import open_context
from twitter.watching import watch


class Command(base.Command):
    help = "Watch X accounts from now on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("handles", nargs="+", metavar="HANDLE", help="@name, name or a link")
        parser.add_argument("--threshold", type=int, metavar="N", help="the lowest score to announce (default 6)")
        parser.add_argument("--auto-approve", action="store_true", default=None, help="write drafts unasked")

    def handle(
        self, *, chat_id: int, handles: list[str], threshold: int | None, auto_approve: bool | None, **_: Any
    ) -> None:
        with open_context(chat_id) as context:
            watched = watch(context, " ".join(handles), threshold=threshold, auto_approve=auto_approve)
        for heading, names in (("Watching from now on", watched.added), ("Already watching", watched.already)):
            if names:
                self.stdout.write(f"{heading}: {', '.join(f'@{name}' for name in names)}")
        if watched.unknown:
            raise CommandError(f"Not found on X: {', '.join(name[:40] for name in watched.unknown)}")
