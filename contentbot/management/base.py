from argparse import ArgumentTypeError
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error as DatabaseError

from contentbot.ops.schema import explain
from tenants.clients.errors import ServiceError
from tenants.errors import InvalidInput
from tenants.keys.encryption import CannotDecrypt
from tenants.models import Tenant
from tenants.teams.founding import team_at
from tenants.users import parse_chat_id


class Command(BaseCommand):
    """Bad input gives one clear line on stderr and a non-zero exit."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)

        def error(message: str) -> NoReturn:
            if parser.called_from_command_line:
                parser.exit(2, f"{subcommand}: {message}\n")
            raise CommandError(message)

        parser.error = error  # type: ignore[method-assign]
        return parser

    def warn_if_stopped(self, user: Tenant) -> None:
        if not user.is_working:
            self.stdout.write("Warning: nothing goes out while this user is paused, disabled or blocking the bot.")

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            # A group that has been upgraded answers to both of its ids.
            if (options.get("chat_id") or 0) < 0 and (team := team_at(options["chat_id"])):
                options["chat_id"] = team.chat_id
            return super().execute(*args, **options)
        except (InvalidInput, ServiceError, CannotDecrypt) as error:
            raise CommandError(str(error)) from None
        except DatabaseError as error:
            raise CommandError(explain(error)) from error


def chat_id(text: str) -> int:
    try:
        return parse_chat_id(text)
    except InvalidInput as error:
        raise ArgumentTypeError(str(error)) from None
