import json
from typing import Any

from django.core.management.base import CommandError, CommandParser

from contentbot.cron.manual import run_now
from contentbot.cron.models import CycleRun
from contentbot.management import base
from tenants.models import Tenant
from tenants.runtime.leases import Busy
from tenants.users import UnknownUser


class Command(base.Command):
    help = "Run the cycle in this process, deliver the user's messages, and report each step."
    # The others load every route and template of the admin, which a cycle does not use.
    requires_system_checks = ["contentbot"]

    def add_arguments(self, parser: CommandParser) -> None:
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("chat_id", nargs="?", type=base.chat_id, metavar="CHAT_ID")
        who.add_argument("--all", action="store_true", help="every active user, one after another")
        parser.add_argument("--json", action="store_true", help="one JSON object a user, each on its own line")

    def handle(self, *, chat_id: int | None, **options: Any) -> None:
        active = Tenant.objects.filter(is_active=True).order_by("pk").values_list("pk", flat=True)
        failures = []
        for each in list(active) if chat_id is None else [chat_id]:
            try:
                run = run_now(each)
            except Busy:
                failures.append(f"chat {each}: its cycle is already running")
                continue
            except UnknownUser as error:
                failures.append(str(error))
                continue
            self.stdout.write(json.dumps(run.as_json()) if options["json"] else _report(run))
            failures += [f"chat {each}: {step['name']}: {step['error']}" for step in run.steps if step["error"]]
        if failures:
            raise CommandError("; ".join(failures))


def _report(run: CycleRun) -> str:
    lines = [f"  {step['name']:<15} {step['status']:<8} {step['error'] or step['count']}" for step in run.steps]
    return "\n".join([f"Chat {run.chat_id}, in {run.seconds:.1f} s:", *lines])
