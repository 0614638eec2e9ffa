from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import DataError, IntegrityError

from contentbot.management import base
from contentbot.ops.backups.restoring import restore
from contentbot.ops.files import STORAGE_ERRORS
from contentbot.ops.schema import first_line


class Command(base.Command):
    help = "Load a backup into SQLite or PostgreSQL. Stop `serve` first. Scheduled drafts are held for their users."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--replace", action="store_true", help="discard what the database holds now")

    def handle(self, *, file: Path, replace: bool, **_: Any) -> None:
        try:
            restored = restore(file, replace=replace)
        except (DataError, IntegrityError) as error:
            raise CommandError(f"The database refused a row, so nothing was changed: {first_line(error)}") from None
        except STORAGE_ERRORS as error:
            raise CommandError(f"The restore did not finish: {error}") from None
        self.stdout.write(
            f"Restored {restored.manifest.summary}, as of {restored.manifest.made_at:%Y-%m-%d %H:%M} UTC."
        )
        self.stdout.write(
            f"Held {restored.held_drafts} scheduled drafts until their users confirm them. "
            "Every user is told, and nothing is bought for one until they send /resume. Free sources catch up."
        )
        if restored.suspended_tokens:
            self.stdout.write(
                f"Turned off {restored.suspended_tokens} API tokens, since any may have been revoked after the backup. "
                "Their users are asked which to turn on."
            )
