from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from contentbot.management import base
from publishing.importing import carry_out, plan_import
from publishing.sheets.table import MAX_BYTES
from tenants.users import find_user


class Command(base.Command):
    help = "Schedule the rows of a CSV, TSV or xlsx file: all of them, or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--dry-run", action="store_true", help="show what would be scheduled")
        order = parser.add_mutually_exclusive_group()
        order.add_argument("--day-first", action="store_true", help="03/04 is 3 April")
        order.add_argument("--month-first", action="store_true", help="03/04 is March 4")

    def handle(self, *, chat_id: int, file: Path, dry_run: bool, day_first: bool, month_first: bool, **_: Any) -> None:
        user = find_user(chat_id)
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_BYTES + 1)
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        plan = plan_import(user, data, day_first=day_first if day_first or month_first else None)
        if plan.problems:
            rows = "".join(f"\nRow {number}: {message}" for number, message in plan.problems)
            hint = "\nSay which with --day-first or --month-first." if plan.needs_date_order else ""
            raise CommandError(f"Nothing was scheduled.{rows}{hint}")
        if not dry_run:
            carry_out(user, plan)
        for row in plan.new:
            self.stdout.write(f"{row.at.astimezone(user.zone):%Y-%m-%d %H:%M %Z}  {row.text!r}  {row.notice}".rstrip())
        if plan.repeats:
            rows = ", ".join(map(str, plan.repeats))
            self.stdout.write(f"Warning: the text of these rows is already queued or posted: {rows}.")
        self.warn_if_stopped(user)
        verb = "Would schedule" if dry_run else "Scheduled"
        self.stdout.write(
            f"{verb} {len(plan.new)}, for about ${plan.price}. Already imported: {plan.already_imported}."
        )
