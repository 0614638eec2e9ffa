import re
import sys
from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from publishing.connecting import connect
from tenants.context import GEMINI_KEY, HEYGEN_KEY, KEY_NAMES
from tenants.credentials import saved_key_names
from tenants.decoding import decode_text
from tenants.errors import InvalidInput
from tenants.keytext import parse_key_block
from tenants.models import Tenant
from tenants.users import find_user
from tenants.zones import find_zone
from twitter.watching import resume_user

MAX_INPUT_BYTES = 1_000_000


class Command(base.Command):
    help = "Add or update an active user. Prompts for keys, or reads NAME=value lines from stdin."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("--timezone", metavar="ZONE", help="such as Europe/Lisbon, or a city")

    def handle(self, *, chat_id: int, timezone: str | None, **_: Any) -> None:
        zone = {"timezone": find_zone(timezone)} if timezone else {}
        keys = _prompted() if sys.stdin.isatty() else _piped()
        is_new = not Tenant.objects.filter(chat_id=chat_id).exists()
        if is_new and not keys:
            raise InvalidInput(f"A new user needs keys. Give NAME=value lines for {', '.join(KEY_NAMES[:-1])}.")
        connect(chat_id, keys)
        user = find_user(chat_id)
        resume_user(user, is_active=True, blocked_at=None, **zone)
        self.stdout.write(f"Saved {user}, time zone {user.timezone}.")
        if is_new:
            self.stdout.write("Have them press Start in the bot. A user whom it cannot message is paused.")
        if not user.x_user_id:
            self.stdout.write("X is not connected, so nothing can be watched or published yet.")
        if GEMINI_KEY not in saved_key_names(chat_id):
            self.stdout.write(f"There is no {GEMINI_KEY}, so posts will wait unscored.")


def _prompted() -> dict[str, str]:
    typed = {name: getpass(f"{name} (Enter to leave as it is): ").strip() for name in KEY_NAMES}
    return {name: value for name, value in typed.items() if value}


def _piped() -> dict[str, str]:
    data = getattr(sys.stdin, "buffer", sys.stdin).read(MAX_INPUT_BYTES)
    text = data if isinstance(data, str) else decode_text(data)
    # The optional key is often left blank in a template.
    return parse_key_block(re.sub(rf"""(?m)^(export )?{HEYGEN_KEY} *= *(""|'')?\s*$""", "", text))
