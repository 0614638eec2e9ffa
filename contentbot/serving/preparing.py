"""What is done once, before the parts are forked."""

import fcntl
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction

from contentbot.ops import schema
from tenants.clients.web.transport import tls_context

# Any number, so long as every host uses the same.
MIGRATION_LOCK = 0x636F6E74


def migrate() -> None:
    """This also installs the schedule."""
    with _one_at_a_time():
        if not connection.introspection.table_names():
            with connection.constraint_checks_disabled(), transaction.atomic():
                schema.create_tables()
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def preload(*, gemini: bool) -> None:
    """What is loaded here is in memory once, and not once for each of the processes."""
    # Memory that is freed now leaves holes, and whoever fills one gets a copy of its whole page.
    gc.disable()
    for module in (settings.ROOT_URLCONF, "contentbot.cron.schedule", "httpcore"):
        import_module(module)
    tls_context()
    if gemini:
        import_module("google.genai")
    # A collection writes to every object that it visits, which would give each process its own copy.
    gc.freeze()
    # A cycle makes short-lived objects so fast that the default would collect all the time.
    gc.set_threshold(20_000)
    gc.enable()


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Parts that are started together would otherwise all create the same tables."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            connection.close()
    else:
        with (settings.HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
