"""Dropping the tables, filling new ones, and migrating them."""

import json
from collections.abc import Iterable
from itertools import islice

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor

from tenants.parsing.storable import storable_json

ROWS_AT_ONCE = 500
# A database with rows only in these tables has been migrated, and perhaps served, but holds nobody's data.
BOOKKEEPING = (
    "django_",
    "auth_group",
    "auth_permission",
    "cron_alert",
    "cron_heartbeat",
    "tenants_lease",
    "tenants_throttle",
)


def holds_data() -> bool:
    with connection.cursor() as cursor:
        for table in _our_tables():
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone() and not table.startswith(BOOKKEEPING):
                return True
    return False


def drop_tables() -> None:
    with connection.schema_editor() as editor:
        for table in _our_tables():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def migrate() -> None:
    executor = MigrationExecutor(connection, progress_callback=_settle_foreign_keys)
    executor.migrate(executor.loader.graph.leaf_nodes())


def fill(model: type[models.Model], lines: Iterable[bytes]) -> None:
    """In plain SQL, because saving a model would overwrite its `auto_now` fields."""
    fields = model._meta.local_concrete_fields
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        rows = (
            [field.get_db_prep_save(field.to_python(row[field.attname]), cursor.db) for field in fields]
            for row in map(storable_json, map(json.loads, lines))
        )
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            cursor.executemany(insert, batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)


def set_last_id(model: type[models.Model], last_id: int) -> None:
    values: list[str | int] = [model._meta.db_table, last_id]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", values)
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", values)


def _our_tables() -> list[str]:
    """By name, so that those of a later release are found too."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [table for table in connection.introspection.table_names() if table.startswith(prefixes)]


def _settle_foreign_keys(stage: str, *_: object) -> None:
    """PostgreSQL alters no table while checks of its foreign keys are pending."""
    if stage == "apply_start" and connection.vendor == "postgresql":
        connection.check_constraints()
