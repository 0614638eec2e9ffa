from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from contentbot.management import base
from contentbot.ops import keys
from tenants.keys import encryption
from tenants.runtime import leases


class Command(base.Command):
    help = (
        "Re-encrypt everything with the newest key, while the bot runs. With the generated key file, this makes the "
        "new key. With ENCRYPTION_KEYS, first put a new key at its front and restart every process."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--discard-unreadable",
            action="store_true",
            help="for a key that is lost for good: delete what it encrypted, so that users can connect again",
        )

    def handle(self, *, discard_unreadable: bool, **_: Any) -> None:
        if not discard_unreadable:
            encryption.require_keys(keys.rows_by_key())
        if file := settings.ENCRYPTION_KEYS_FILE:
            try:
                keys.add_key(file)
            except leases.Busy:
                raise CommandError("Another rotate_keys is running.") from None
            self.stdout.write(f"Put a new key at the front of {file}. Back that file up now.")

        rotation = keys.reseal_everything()
        self.stdout.write(f"Re-encrypted {rotation.resealed} rows with key {encryption.current_key_ids()[0]}.")
        if rotation.unreadable:
            chats = ", ".join(map(str, sorted({row.chat_id for row in rotation.unreadable if row.chat_id})))
            unreadable = f"{len(rotation.unreadable)} unreadable rows, of these chats: {chats}"
            if not discard_unreadable:
                raise CommandError(f"Left {unreadable}. They can save their keys again, or use --discard-unreadable.")
            for row in rotation.unreadable:
                keys.discard(row)
            self.stdout.write(f"Discarded {unreadable}.")
        if len(encryption.current_keys()) > 1:
            self.stdout.write("Keep the older keys for as long as you keep backups that were made with them.")
