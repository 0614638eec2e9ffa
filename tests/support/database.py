"""The database that the tests use: making it and emptying it."""

import os
from contextlib import contextmanager, nullcontext

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction

from contentbot.cron import schedule
from contentbot.ops import schema

NEVER_EMPTIED = {"auth_permission", "django_content_type", "django_migrations"}


@contextmanager
def own_database():
    """A database for this process, on the server that TEST_DATABASE_URL names or in a file."""
    options = connection.settings_dict
    with _on_the_server() if connection.vendor == "postgresql" else nullcontext(options["TEST"]["NAME"]) as name:
        connection.close()
        options["NAME"] = name
        schema.create_tables()
        call_command("migrate", verbosity=0, skip_checks=True)  # for the permissions and the schedule
        yield


def empty_tables():
    connection.close_if_unusable_or_obsolete()
    deletes = [f"DELETE FROM {table}" for table in set(connection.introspection.table_names()) - NEVER_EMPTIED]
    with transaction.atomic(), connection.cursor() as cursor:
        for sql in deletes if connection.vendor == "sqlite" else ["; ".join(deletes)]:
            cursor.execute(sql)
    schedule.install()


@contextmanager
def _on_the_server():
    name = f"test_{os.getpid()}"
    with psycopg.connect(settings.DATABASE_URL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        # So that a test that waits for a lock fails, and does not hang.
        server.execute(f"ALTER DATABASE {name} SET lock_timeout = '120s'")
    yield name
    with psycopg.connect(settings.DATABASE_URL, autocommit=True) as server:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
