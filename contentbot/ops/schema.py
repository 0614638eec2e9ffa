"""Which migrations the database has had, and its models as they were then."""

from collections.abc import Collection, Iterable

from django.apps import apps
from django.db import Error, connection, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

MigrationKey = tuple[str, str]

NOT_MIGRATED = "The database is new, or older than this release. Run `migrate` first."


def applied_migrations() -> set[MigrationKey]:
    return set(MigrationRecorder(connection).applied_migrations())


def unknown_migrations(migrations: Collection[MigrationKey]) -> list[str]:
    """Those that come from a later release."""
    loader = MigrationLoader(None, replace_migrations=False)
    return sorted(".".join(key) for key in migrations if key not in loader.graph.nodes)


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def stored_models() -> list[type[models.Model]]:
    """A model for each table as it is now, even in a database that is older than the code."""
    loader = MigrationLoader(connection)
    state = loader.project_state([key for key in loader.applied_migrations if key in loader.graph.nodes])
    return [model for model in state.apps.get_models(include_auto_created=True) if not model._meta.proxy]


def create_tables(migrations: Collection[MigrationKey] | None = None) -> None:
    """Make in an empty database the tables that these migrations, or all, lead to. Replaying them takes far longer."""
    recorder = MigrationRecorder(connection)
    for key in MigrationLoader(None, replace_migrations=False).graph.nodes if migrations is None else migrations:
        recorder.record_applied(*key)
    _create(stored_models())


def create_throwaway_tables() -> None:
    """For a database that is never migrated. The tables come from the models, and no migration is even read."""
    _create(apps.get_models())


def _create(tables: Iterable[type[models.Model]]) -> None:
    with connection.schema_editor() as editor:
        for model in tables:
            if not model._meta.auto_created and not model._meta.proxy:
                editor.create_model(model)


def explain(error: Error) -> str:
    """A database error as one line for the operator."""
    try:
        if not is_migrated():
            return NOT_MIGRATED
    except Error:
        return f"The database cannot be used. Check that it is up, and DATABASE_URL if it is set: {first_line(error)}"
    return f"The database failed: {first_line(error)}"


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
