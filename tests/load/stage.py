"""What a load run needs: a database, the sandbox in this process, and `serve` in others."""

import gc
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections
from django.utils import timezone
from django_q.models import Schedule
from django_q.tasks import async_task

from contentbot.environment import database
from contentbot.sandbox import Sandbox
from tests.postgres import Postgres
from tests.support.processes import Serve, shared_environment

# Set for the tests alone. Under load the product runs with its own defaults.
TEST_ONLY = ("TELEGRAM_MESSAGES_PER_SECOND", "TELEGRAM_CHAT_MESSAGES_PER_SECOND")


@dataclass
class Stage:
    sb: Sandbox
    postgres: Postgres | None
    home: str

    def environment(self, **overrides):
        environment = {**shared_environment(self.sb, self.home), **overrides}
        return {name: value for name, value in environment.items() if name not in TEST_ONLY}

    @contextmanager
    def serving(self, **overrides):
        # A pause for this process's garbage would look like slowness in the product.
        gc.collect()
        gc.freeze()
        with Serve(env=self.environment(**overrides)) as serve:
            serve.await_health()
            yield serve
        gc.unfreeze()


@contextmanager
def stage(*, sqlite=False):
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="contentbot-load-"))
        postgres = None if sqlite else stack.enter_context(Postgres(fsync=True))
        _connect(postgres.url if postgres else f"sqlite:///{home}/load.sqlite3")
        stack.callback(connections.close_all)
        call_command("migrate", verbosity=0)
        # The run says when a cycle starts.
        Schedule.objects.update(next_run=timezone.now() + timedelta(days=1))
        sb = stack.enter_context(Sandbox())
        sb.keep_requests = False
        sb.x.refuses_duplicates = False
        sb.telegram.enforces_rate_limits = True
        yield Stage(sb, postgres, home)


def start_cycle():
    """Queues what the schedule would."""
    async_task(Schedule.objects.get().func)


def analyse():
    """What PostgreSQL would have done by itself, had the rows not all arrived at once."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _connect(url):
    connections.close_all()
    settings.DATABASES["default"].update(database(url, sqlite_file=None))
    del connections["default"]
