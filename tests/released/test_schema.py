"""A restore, the demo and the tests make the tables without replaying the migrations."""

import pytest
from django.core.management import call_command
from django.db import connection, transaction

from contentbot.ops import schema
from contentbot.ops.backups import rebuilding
from tests.released.releases import Release

pytestmark = pytest.mark.slow


@pytest.fixture
def release():
    return Release(2)


def tables():
    """Columns, indexes and constraints, but for the names that Django makes up."""
    found, look = set(), connection.introspection
    with connection.cursor() as cursor:
        for table in look.table_names():
            found |= {(table, c.name, c.type_code, c.null_ok) for c in look.get_table_description(cursor, table)}
            found |= {
                (table, *sorted(each["columns"]), *(each[kind] for kind in ("unique", "check", "foreign_key")))
                for each in look.get_constraints(cursor, table).values()
            }
    return found


def test_they_are_the_same_as_those_of_an_upgraded_database(upgraded):
    migrated, applied = tables(), schema.applied_migrations()

    with connection.constraint_checks_disabled(), transaction.atomic():
        rebuilding.drop_tables()
        schema.create_tables()
    call_command("migrate", verbosity=0)

    assert tables() == migrated and schema.applied_migrations() >= applied
