from argparse import ArgumentTypeError
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from contentbot.management import base
from publishing.imports.importing import Plan, carry_out, name_rows, plan_import, rows_by_reason
from publishing.imports.sheets.table import MAX_BYTES, Picks, UnclearColumns, letter_of
from tenants.models import Tenant
from tenants.outbox import notify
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
        parser.add_argument("--columns", type=_picks, metavar="TEXT[,DATE[,TIME]]", help="by letter, such as B,A")
        parser.add_argument("--replace", action="store_true", help="replace the imported rows that this file corrects")

    def handle(
        self,
        *,
        chat_id: int,
        file: Path,
        dry_run: bool,
        day_first: bool,
        month_first: bool,
        columns: Picks | None = None,
        replace: bool = False,
        **_: Any,
    ) -> None:
        user = find_user(chat_id)
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_BYTES + 1)
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from None
        order = day_first if day_first or month_first else None
        try:
            plan = plan_import(user, data, day_first=order, picks=columns, replace=replace)
        except UnclearColumns as question:
            found = "".join(f"\n{letter_of(column)}  {name}: {sample!r}" for column, name, sample in question.choices)
            raise CommandError(f"{question} Give their letters with --columns TEXT,DATE[,TIME].{found}") from None
        if plan.problems:
            rows = "".join(f"\nRow {number}: {message}" for number, message in plan.problems)
            hint = "\nSay which with --day-first or --month-first." if plan.needs_date_order else ""
            raise CommandError(f"Nothing was scheduled.{rows}{hint}")
        if not dry_run:
            carry_out(user, plan)
            if user.is_team and (plan.new or plan.amendments):
                notify(chat_id, "reviews")
        for row in plan.new:
            self.stdout.write(f"{_when(user, row.at)}  {row.text!r}  {row.notice}".rstrip())
        for each in plan.amendments:
            self.stdout.write(f"{_when(user, each.at)}  {each.text!r}  Changed by row {each.number}. {each.remark}")
        for gone, only_on, _is_removed in plan.missing:
            post = f"{_when(user, gone.at)}  {gone.text!r}{only_on and f' on {only_on}'}"
            self.stdout.write(f"Warning: not in this file, and still goes out: {post}")
        self._remark_on(plan)
        self.warn_if_stopped(user)
        verb = "Would schedule" if dry_run else "Scheduled"
        if user.is_team:
            verb = "Would send for review" if dry_run else "Sent for review"
        count = len(plan.new) + sum(bool(each.at) for each in plan.amendments)
        self.stdout.write(f"{verb} {count}, for about ${plan.price}. Already imported: {plan.already_imported}.")

    def _remark_on(self, plan: Plan) -> None:
        remarks = {
            "No time, so given a free slot: rows {}.": plan.slotted,
            "Warning: the text of these rows is already queued or posted: {}.": plan.repeats,
            "Warning: these rows repeat the text of an earlier row: {}.": plan.repeats_in_file,
            "Withdrawing what was imported before: rows {}.": list(plan.withdrawn),
            "Replacing what was imported before: rows {}.": list(plan.corrects) if plan.replaces else [],
            "Warning: these rows seem to correct earlier ones, which stay unless you add --replace: {}.": (
                [] if plan.replaces else list(plan.corrects)
            ),
        }
        for remark, numbers in remarks.items():
            if numbers:
                self.stdout.write(remark.format(name_rows(numbers)))
        for mark, numbers in rows_by_reason((row.number, row.unready) for row in plan.drafts).items():
            self.stdout.write(f"Kept as unscheduled drafts, marked “{mark}”: rows {name_rows(numbers)}.")
        for reason, numbers in rows_by_reason(plan.left_out.items()).items():
            self.stdout.write(f"Left out, {reason}: rows {name_rows(numbers)}.")
        for kind, names in (("Columns", plan.unused_columns), ("Sheets", plan.unused_sheets)):
            if names:
                self.stdout.write(f"{kind} not used: {', '.join(names)}.")


def _when(user: Tenant, at: datetime | None) -> str:
    return f"{timezone.localtime(at, user.zone):%Y-%m-%d %H:%M %Z}" if at else "Unscheduled"


def _picks(text: str) -> Picks:
    columns = {letter_of(column): column for column in range(26 * 27)}
    letters = text.upper().replace(" ", "").split(",")
    if len(letters) > 3 or len(set(letters)) < len(letters) or not set(letters) <= set(columns):
        raise ArgumentTypeError("give the letters of the text's column, the date's and the time's, such as B,A.")
    return [*(columns[letter] for letter in letters), None, None][:3]
