from typing import Any

from django.core.management.base import CommandError, CommandParser

from contentbot.management import base
from contentbot.ops.doctor.examining import examine
from contentbot.ops.doctor.findings import Verdict


class Command(base.Command):
    help = "Check the settings, the database, the workers and the keys, and say how to fix what fails. Posts nothing."
    # They are among its findings, and must not stop it.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", nargs="?", type=base.chat_id, metavar="CHAT_ID", help="only this user's keys")

    def handle(self, *, chat_id: int | None, **_: Any) -> None:
        failures = []
        for finding in examine(chat_id):
            self.stdout.write(f"{finding.verdict:<7} {finding.subject}: {finding.text}")
            if finding.verdict == Verdict.FAILED:
                self.stdout.write(f"{'':<7} Fix: {finding.fix}")
                failures.append(finding.subject)
        if failures:
            raise CommandError(f"Failed: {'; '.join(dict.fromkeys(failures))}.")
