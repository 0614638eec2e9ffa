import sys
from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandError, CommandParser

from contentbot.management import base
from contentbot.ops.doctor.examining import examine
from contentbot.ops.doctor.findings import Finding, Verdict
from contentbot.ops.doctor.live import accounts_to_try, prices_for, try_account


class Command(base.Command):
    help = "Check the settings, the database, the workers and the keys, and say how to fix what fails."
    # They are among its findings, and must not stop it.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", nargs="?", type=base.chat_id, metavar="CHAT_ID", help="only this user's keys")
        parser.add_argument(
            "--live", action="store_true", help="then ask, post a test to each of their accounts, and delete it"
        )

    def handle(self, *, chat_id: int | None, live: bool = False, **_: Any) -> None:
        if live and chat_id is None:
            raise CommandError("--live needs the CHAT_ID of the user whose accounts it posts to.")
        failures = []

        def report(finding: Finding) -> None:
            self.stdout.write(f"{finding.verdict:<7} {finding.subject}: {finding.text}")
            if finding.verdict == Verdict.FAILED:
                self.stdout.write(f"{'':<7} Fix: {finding.fix}")
                failures.append(finding.subject)

        for finding in examine(chat_id):
            report(finding)
        if live and chat_id is not None:
            self._try_live(chat_id, report)
        if failures:
            raise CommandError(f"Failed: {'; '.join(dict.fromkeys(failures))}.")

    def _try_live(self, chat_id: int, report: Callable[[Finding], None]) -> None:
        prices = {account: prices_for(account) for account in accounts_to_try(chat_id)}
        self.stdout.write("\nThis publishes test posts, which followers may see, and then deletes them:")
        for account, each in prices.items():
            self.stdout.write(f"  {account}: {len(each)} posts, {f'${sum(each):.3f}' if any(each) else 'free'}")
        self.stdout.write(f"It costs about ${sum(map(sum, prices.values())):.3f}. Type yes to go on:")
        self.stdout.flush()
        if sys.stdin.readline().strip().lower() != "yes":
            self.stdout.write("Nothing was posted.")
            return
        for account in prices:
            try_account(account, report)
