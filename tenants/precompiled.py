"""Queries whose SQL is built once, for those that are made for every user, digest or tick.

Django takes longer to build a small query than the database takes to answer it. A function under one of these
decorators is ordinary ORM code, but it runs with a `Blank` for each argument, and later calls only fill in the blanks.
So whatever varies must be an argument, the time included, and the function can do no more than hand it to the ORM.
None, True, False and the length of a list arrive as they are, and each combination of them gets its own SQL.
An integer must fit in 64 bits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date, datetime
from functools import lru_cache, wraps
from itertools import count
from typing import Any, NamedTuple, NoReturn, ParamSpec, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql import UpdateQuery

Args = ParamSpec("Args")
Row = TypeVar("Row")
# The rows to update, and their new values.
Change = tuple[models.QuerySet[Any], dict[str, Any]]

SHAPES_KEPT = 64
MAX_LIST = 50
_FIELDS: dict[type, models.Field[Any, Any]] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
    date: models.DateField(),
    datetime: models.DateTimeField(),
    UUID: models.UUIDField(),
}


class Blank(models.Expression):
    """Stands for the call's nth value."""

    def __init__(self, position: int, kind: type) -> None:
        fields = [_FIELDS[base] for base in kind.__mro__ if base in _FIELDS]
        if not fields:
            raise TypeError(f"A precompiled query cannot take a {kind.__name__}.")
        super().__init__(fields[0])
        self.position, self.kind = position, kind

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def fill(self, values: list[Any], connection: BaseDatabaseWrapper) -> Any:
        return self.output_field.get_db_prep_value(values[self.position], connection)

    def __format__(self, spec: str) -> NoReturn:
        raise TypeError("A precompiled query cannot put an argument into a string.")


def select(build: Callable[Args, models.QuerySet[Any, Row]]) -> Callable[Args, list[Row]]:
    """The function returns a queryset, and its callers get the rows."""
    query = _Query(build, _select_query)

    @wraps(build)
    def run(*args: Args.args, **named: Args.kwargs) -> list[Row]:
        if _has_unusual_list(*args, *named.values()):
            return list(build(*args, **named))
        with query.executed(args, named) as (cursor, compiled):
            rows = cursor.fetchall()
        return _as_the_orm_would(rows, compiled, cursor.db) if rows else []

    return run


def update(build: Callable[Args, Change]) -> Callable[Args, int]:
    """The function returns a `Change`, and its callers get the number of rows changed."""
    query = _Query(build, _update_query)

    @wraps(build)
    def run(*args: Args.args, **named: Args.kwargs) -> int:
        if _has_unusual_list(*args, *named.values()):
            rows, fields = build(*args, **named)
            return rows.update(**fields)
        with transaction.mark_for_rollback_on_error(), query.executed(args, named) as (cursor, _):
            return cursor.rowcount

    return run


class _Compiled(NamedTuple):
    built: Any
    compiler: Any
    sql: str
    params: Sequence[Any]


class _Query:
    def __init__(self, build: Callable[..., Any], query_of: Callable[[Any], Any]) -> None:
        self._build, self._query_of = build, query_of
        self._compiled = lru_cache(SHAPES_KEPT)(self._compile)

    @contextmanager
    def executed(self, args: tuple[Any, ...], named: dict[str, Any]) -> Iterator[tuple[Any, _Compiled]]:
        connection = connections[DEFAULT_DB_ALIAS]
        values: list[Any] = []
        compiled = self._compiled(connection.vendor, tuple(named), _shape([args, [*named.values()]], values))
        params = [each.fill(values, connection) if isinstance(each, Blank) else each for each in compiled.params]
        with _cursor(connection) as cursor:
            cursor.execute(compiled.sql, params)
            yield cursor, compiled

    def _compile(self, vendor: str, names: tuple[str, ...], shape: Any) -> _Compiled:
        args, named = _blanks(shape, count())
        built = self._build(*args, **dict(zip(names, named, strict=True)))
        compiler = self._query_of(built).get_compiler(DEFAULT_DB_ALIAS)
        return _Compiled(built, compiler, *compiler.as_sql())


def _cursor(connection: BaseDatabaseWrapper) -> Any:
    """PostgreSQL, too, takes longer to plan these than to run them, and keeps a plan only if it binds the values.

    Django's `server_side_binding` would do that for every query, and fail a large delete at 65,535 values.
    """
    session = connection.connection
    if connection.vendor != "postgresql" or session is None:
        return connection.cursor()
    # Here, so that an install on SQLite never loads psycopg.
    from django.db.backends.postgresql.base import ServerBindingCursor

    usual, session.cursor_factory = session.cursor_factory, ServerBindingCursor
    try:
        return connection.cursor()
    finally:
        session.cursor_factory = usual


def _as_the_orm_would(rows: list[Any], compiled: _Compiled, connection: BaseDatabaseWrapper) -> list[Any]:
    """Has the queryset read these rows as its own result. Both it and its compiler are copied: threads share them."""
    queryset, compiler = compiled.built.all(), copy(compiled.compiler)
    compiler.connection = connection
    compiler.execute_sql = lambda *_, **__: [[row[: compiler.col_count] for row in rows]]
    queryset.query.get_compiler = lambda *_, **__: compiler
    return list(queryset)


def _has_unusual_list(*arguments: object) -> bool:
    """An empty list has no SQL, and a long one is unlikely to come again at that length."""
    return any(not 0 < len(each) <= MAX_LIST for each in arguments if isinstance(each, list | tuple))


def _select_query(queryset: models.QuerySet[Any]) -> Any:
    if queryset.query.select_for_update:
        raise TypeError("A precompiled query cannot lock rows: nothing would check that it is in a transaction.")
    return queryset.query


def _update_query(change: Change) -> Any:
    rows, fields = change
    query: Any = rows.query.chain(UpdateQuery)
    query.add_update_values(fields)
    return query


def _shape(argument: Any, values: list[Any]) -> Any:
    """What the SQL depends on. The rest is moved to `values`."""
    if isinstance(argument, list | tuple):
        return tuple(_shape(each, values) for each in argument)
    if argument is None or isinstance(argument, bool):
        return argument
    values.append(argument)
    return type(argument)


def _blanks(shape: Any, positions: Iterator[int]) -> Any:
    if isinstance(shape, tuple):
        return [_blanks(each, positions) for each in shape]
    return Blank(next(positions), shape) if isinstance(shape, type) else shape
