import re
import shlex
import sys
from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from contentbot.management import base
from publishing.accounts.addressing import account_name
from publishing.accounts.connecting import add_account
from publishing.networks import NETWORKS, network_named
from publishing.networks.base import Field
from tenants.keys.keytext import parse_key_block
from tenants.parsing.decoding import decode_text, strip_invisible
from tenants.users import find_user

MAX_INPUT_BYTES = 100_000
_LINE = re.compile(r"""\s*(?:export\s+)?(\w+)\s*=\s*(["']?)(.*?)\2(?:\s+#.*)?\s*""")


class Command(base.Command):
    help = "Add an account to publish to, or renew one. Prompts for its details, or reads NAME=value lines from stdin."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("network", metavar="|".join(NETWORKS))

    def handle(self, *, chat_id: int, network: str, **_: Any) -> None:
        fields, user = network_named(network).fields, find_user(chat_id)
        connection = add_account(chat_id, network, _prompted(fields) if sys.stdin.isatty() else _piped())
        name = shlex.quote(account_name(connection))
        self.stdout.write(f"Connected {connection}. To post there: --to {name}")
        self.warn_if_stopped(user)


def _prompted(fields: tuple[Field, ...]) -> dict[str, str]:
    return {field.name: (getpass if field.is_secret else input)(f"{field.name} ({field.help}): ") for field in fields}


def _piped() -> dict[str, str]:
    data = getattr(sys.stdin, "buffer", sys.stdin).read(MAX_INPUT_BYTES)
    text = strip_invisible(data if isinstance(data, str) else decode_text(data))
    lines = (_LINE.fullmatch(line[:4000]) for line in text.splitlines())
    # X's keys also go by the names on its portal.
    return parse_key_block(text, skip_blank=True) | {line[1].upper(): line[3] for line in lines if line and line[3]}
