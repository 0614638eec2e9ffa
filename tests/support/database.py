"""The database that the tests use: making it, emptying it, and giving it the tables of an earlier release."""

import fcntl
import hashlib
import os
import pickle
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import django
import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from contentbot.cron import schedule
from contentbot.ops import schema

KEPT = Path(__file__).parents[2] / ".pytest_cache/migrations"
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


def migrate_from_nothing(keys):
    """Applies these migrations to an empty database. That takes as long as fifty tests, so the SQL is kept."""
    executor = MigrationExecutor(connection)
    newest = executor.loader.graph.leaf_nodes()
    plan = [step for step in executor.migration_plan(newest) if (step[0].app_label, step[0].name) in keys]
    kept = KEPT / _fingerprint(migration for migration, _ in plan)
    KEPT.mkdir(parents=True, exist_ok=True)
    with kept.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            statements = _writes_of(lambda: executor.migrate(newest, plan))
            kept.with_suffix(".new").write_bytes(pickle.dumps(statements))
            kept.with_suffix(".new").rename(kept)
            return
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        for sql, params in pickle.loads(kept.read_bytes()):
            cursor.execute(sql, params)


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
    yield name
    with psycopg.connect(settings.DATABASE_URL, autocommit=True) as server:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _writes_of(action):
    statements = []

    def note(execute, sql, params, many, context):
        if sql.split()[0] not in ("SELECT", "PRAGMA", "BEGIN", "SAVEPOINT", "RELEASE"):
            statements.extend((sql, each) for each in (params if many else [params]))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(note):
        action()
    return statements


def _fingerprint(migrations):
    digest = hashlib.sha256(f"{django.VERSION} {connection.vendor}".encode())
    for migration in migrations:
        digest.update(str(migration).encode() + Path(sys.modules[migration.__module__].__file__).read_bytes())
    return digest.hexdigest()
