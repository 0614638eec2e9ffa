"""Migrations in less time. Django spends nearly all of it on working out their SQL, so that is done once and kept."""

import fcntl
import hashlib
import pickle
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import django
from django.db import connection
from django.db.migrations import Migration, RunPython, SeparateDatabaseAndState
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState

from contentbot.ops import schema

KEPT = Path(__file__).parents[2] / ".pytest_cache/migrations"
# Django looks these up, so they decide its SQL as much as the migrations do.
NAMES = {
    "sqlite": "SELECT name FROM sqlite_master",
    "postgresql": "SELECT indexname FROM pg_indexes WHERE schemaname = 'public' "
    "UNION SELECT conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace",
}


def migrate_from_nothing(keys):
    """Applies these migrations to an empty database."""
    executor = MigrationExecutor(connection)
    newest = executor.loader.graph.leaf_nodes()
    plan = [step for step in executor.migration_plan(newest) if (step[0].app_label, step[0].name) in keys]
    _once(_fingerprint(step[0] for step in plan), partial(_writes_of, lambda: executor.migrate(newest, plan)))


@contextmanager
def keeping_sql():
    """Every statement still meets the test's own rows, and a migration that runs Python is applied as always."""
    apply, graph, outdated = Migration.apply, MigrationLoader(None).graph, []
    sources = _fingerprint(migration for _, migration in sorted(graph.nodes.items()))

    def apply_from_kept(migration, state, editor):
        unbuilt = ProjectState(state.models, state.real_apps)
        current = unbuilt if any(state is each for each in outdated) else state
        if any(isinstance(each, RunPython | SeparateDatabaseAndState) for each in migration.operations):
            return apply(migration, current, editor)

        def apply_and_note():
            writes = _writes_of(lambda: apply(migration, current, editor))
            return writes + [(str(sql), None) for sql in editor.deferred_sql]

        applied = schema.applied_migrations() | {(migration.app_label, migration.name)}
        if not _once(f"{sources} {migration} {sorted(applied)} {_names()}", apply_and_note):
            return current
        state.models = migration.mutate_state(unbuilt, preserve=False).models
        # The executor would build the model classes at once. With the old ones, that waits until they are needed.
        outdated.append(state)
        return unbuilt if applied >= set(graph.leaf_nodes()) else state

    with mock.patch.object(Migration, "apply", apply_from_kept):
        yield


def _names():
    with connection.cursor() as cursor:
        cursor.execute(NAMES[connection.vendor])
        return sorted(cursor.fetchall())


def _once(key, write):
    """The first worker here calls `write`. Later ones run the statements that it returned instead, and get True."""
    kept = KEPT / hashlib.sha256(key.encode()).hexdigest()
    KEPT.mkdir(parents=True, exist_ok=True)
    with kept.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            kept.with_suffix(".new").write_bytes(pickle.dumps(write()))
            kept.with_suffix(".new").rename(kept)
            return False
    with connection.cursor() as cursor:
        for sql, params in pickle.loads(kept.read_bytes()):
            cursor.execute(sql, params)
    return True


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
