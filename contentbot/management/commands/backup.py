from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from contentbot.management import base
from contentbot.ops.backups.saving import back_up
from contentbot.ops.files import STORAGE_ERRORS


class Command(base.Command):
    help = "Write the database and the media to one archive, without the encryption keys. Safe while `serve` runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new file, such as backup.zip")

    def handle(self, *, file: Path, **_: Any) -> None:
        try:
            manifest = back_up(file)
        except STORAGE_ERRORS as error:
            raise CommandError(f"No backup was made: {error}") from None
        if missing := manifest.missing_files:
            self.stderr.write(f"Left out {len(missing)} files that are no longer in storage, such as {missing[0]}.")
        keys = settings.ENCRYPTION_KEYS_FILE or "ENCRYPTION_KEYS"
        self.stdout.write(f"Saved {manifest.summary} to {file}.")
        self.stdout.write(f"It cannot be restored without {keys}, which needs a backup of its own.")
