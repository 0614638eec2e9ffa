import re
import sys
from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from publishing.accounts.connecting import connect
from tenants.connections import Accounts
from tenants.context import KEY_NAMES, MODEL_FIELDS, MODEL_KEY, MODEL_NAME, MODEL_PRICE, MODEL_URL
from tenants.errors import InvalidInput
from tenants.keys.keytext import parse_key_block
from tenants.llm.model_choice import has_model, price_question, set_price
from tenants.models import Tenant
from tenants.parsing.decoding import decode_text
from tenants.parsing.languages import find_language
from tenants.parsing.validation import within
from tenants.parsing.zones import find_zone
from tenants.users import MAX_INTERESTS, find_user
from twitter.watchlist.watching import resume_user

MAX_INPUT_BYTES = 1_000_000
_PRICE = "in/out, such as 0.15/0.60, or 0"
_HAS_A_VALUE = re.compile(r"""(?!\W*#|[^=]*=[\s"']*(#.*)?$).*\w""")


class Command(base.Command):
    help = "Add or update an active user. Prompts for keys, or reads NAME=value lines from stdin. All are optional."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("--timezone", metavar="ZONE", help="such as Europe/Lisbon, or a city")
        parser.add_argument(
            "--interests", metavar="TEXT", help='separated by commas or lines, such as "music, no jazz"'
        )
        parser.add_argument("--language", metavar="CODE", help="ISO 639-1, such as es")

    def handle(
        self, *, chat_id: int, timezone: str | None, interests: str | None, language: str | None, **_: Any
    ) -> None:
        chosen = {"timezone": find_zone(timezone)} if timezone else {}
        if interests is not None:
            chosen["interests"] = within(interests, MAX_INTERESTS)
        if language is not None:
            chosen["language"] = find_language(language)
        keys = _prompted() if sys.stdin.isatty() else _piped()
        is_new = not Tenant.objects.filter(chat_id=chat_id).exists()
        connect(chat_id, keys)
        user = find_user(chat_id)
        resume_user(user, is_active=True, blocked_at=None, **chosen)
        self.stdout.write(f"Saved {user}, time zone {user.timezone}.")
        if is_new:
            self.stdout.write("Have them press Start in the bot. A user whom it cannot message is paused.")
        if not user.x_reader:
            self.stdout.write("There are no X keys, so nothing on X can be watched yet.")
        if not Accounts(user).connected:
            self.stdout.write("No account is connected, so nothing can be published yet. See `connect`.")
        if not has_model(user):
            self.stdout.write("There is no GEMINI_API_KEY or other model, so the built-in ranking picks their items.")
        if user.model_choice == Tenant.ModelChoice.OWN and (question := price_question(chat_id)):
            self.stdout.write(question)
            if sys.stdin.isatty() and (price := input(f"{MODEL_PRICE} ({_PRICE}; Enter to leave it): ").strip()):
                set_price(user, price)
            else:
                self.stdout.write(f"Run this again with {MODEL_PRICE} ({_PRICE}), or let them answer in the bot.")


def _prompted() -> dict[str, str]:
    typed = {name: getpass(f"{name} (Enter to leave as it is): ").strip() for name in KEY_NAMES}
    for name in (MODEL_URL, MODEL_NAME, MODEL_KEY):
        typed[name] = (getpass if name == MODEL_KEY else input)(f"{name} (Enter to leave as it is): ").strip()
    return {name: value for name, value in typed.items() if value}


def _piped() -> dict[str, str]:
    data = getattr(sys.stdin, "buffer", sys.stdin).read(MAX_INPUT_BYTES)
    text = data if isinstance(data, str) else decode_text(data)
    keys = parse_key_block(text, skip_blank=True)
    # A template left blank adds a user with no keys, but one whose keys were all misnamed must not look the same.
    if not keys and any(_HAS_A_VALUE.match(line) for line in text.splitlines()):
        raise InvalidInput(f"No key was recognised. Give NAME=value lines for {', '.join(KEY_NAMES + MODEL_FIELDS)}.")
    return keys
