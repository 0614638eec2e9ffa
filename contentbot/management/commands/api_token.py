from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from contentbot.api import tokens
from contentbot.management import base
from tenants.users import find_user


class Command(base.Command):
    help = "Print a new API token, which cannot be shown again. Or list or revoke a user's tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("--can-schedule", action="store_true", help="let it publish without the user's tap")
        parser.add_argument("--label", help="what will use it, shown on its drafts' cards")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--list", action="store_true", dest="is_listing", help="list the tokens instead")
        instead.add_argument("--revoke", type=int, metavar="ID", help="revoke the token with this id instead")

    def handle(
        self, *, chat_id: int, can_schedule: bool, label: str | None, is_listing: bool, revoke: int | None, **_: Any
    ) -> None:
        find_user(chat_id)
        if (is_listing or revoke is not None) and (can_schedule or label is not None):
            raise CommandError("--can-schedule and --label are only for a new token.")
        if is_listing:
            self._list(chat_id)
        elif revoke is not None:
            if (token := tokens.tokens_of(chat_id).filter(pk=revoke).first()) is None:
                raise CommandError(f"That user has no token {revoke}. See --list.")
            tokens.revoke(token)
            self.stdout.write(f"Revoked “{token}”.")
        else:
            with transaction.atomic():
                token = tokens.create_token(chat_id, "API token" if label is None else label, can_schedule=can_schedule)
                secret = tokens.issue_secret(token)
            self.stdout.write(secret)
            if can_schedule and not token.can_schedule:
                self.stderr.write("A team’s token can only propose: each of its posts waits for an approver.")

    def _list(self, chat_id: int) -> None:
        for token in tokens.tokens_of(chat_id):
            right = "may schedule" if token.can_schedule else "proposes"
            used = f"last used {token.last_used_at:%Y-%m-%d %H:%M} UTC" if token.last_used_at else "never used"
            self.stdout.write(f"{token.pk}\t{token.label}\t{right}\t{token.state}\t{used}")
