"""Buttons live on in Telegram, so the id of a deleted row must never be given to another.

SQLite alters a table by building it anew, and then counts on from the highest id that is left. This undoes that.
"""

from django.db import connections

_before: dict[str, int] = {}


def note(using: str, **_: object) -> None:
    connection = connections[using]
    if connection.vendor == "sqlite" and connection.introspection.table_names():
        with connection.cursor() as cursor:
            _before.update(cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall())


def put_back(using: str, **_: object) -> None:
    with connections[using].cursor() as cursor:
        while _before:
            table, last = _before.popitem()
            cursor.execute("UPDATE sqlite_sequence SET seq = MAX(seq, %s) WHERE name = %s", [last, table])
