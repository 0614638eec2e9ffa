from typing import Any

from django.core.management.base import CommandParser

from contentbot.cron.coordinator import queue_users, users_with_work
from contentbot.management import base


class Command(base.Command):
    help = "Queue a job for each user with work, and list their chat ids."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only list them")

    def handle(self, *, dry_run: bool, **_: Any) -> None:
        chat_ids = users_with_work() if dry_run else queue_users()
        self.stdout.write("\n".join(map(str, chat_ids)) or "Nobody has work.")
