from typing import Any

from django.core.management.base import CommandParser

from contentbot.cron.coordinator import queue_users, users_with_work
from contentbot.management import base


class Command(base.Command):
    help = "Fetch the public feeds, queue a job for each user with work, and list their chat ids."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="fetch nothing, and list all who may have work")

    def handle(self, *, dry_run: bool, **_: Any) -> None:
        chat_ids = users_with_work() if dry_run else queue_users()
        self.stdout.write("\n".join(map(str, chat_ids)) or "Nobody has work.")
