"""Queries whose SQL is built once, for those that every user's job makes in every cycle.

Django takes longer to build a small query than the database takes to answer it. A function under one of these
decorators is ordinary ORM code, but it runs with a `Blank` for each argument, and later calls only fill in the blanks.
So whatever varies must be an argument, the time included, and the function can do no more than hand it to the ORM.
None, True, False and the length of a list arrive as they are, and each combination of them gets its own SQL.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date, datetime
from functools import lru_cache, wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.sql import UpdateQuery

Args = ParamSpec("Args")
Row = TypeVar("Row")
# The rows to update, and their new values.
Change = tuple[models.QuerySet[Any], dict[str, Any]]

SHAPES_KEPT = 64
MAX_PREPARED_VALUES = 100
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


def select(build: Callable[Args, models.QuerySet[Any, Row]]) -> Callable[Args, list[Row]]:
    """The function returns a queryset, and its callers get the rows."""
    compiled = _compiling(build, lambda queryset: queryset.query)

    @wraps(build)
    def run(*args: Args.args, **named: Args.kwargs) -> list[Row]:
        try:
            shared_queryset, shared_compiler, statement = compiled(args, named)
        except EmptyResultSet:
            return []
        queryset, compiler = shared_queryset.all(), copy(shared_compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: statement
        queryset.query.get_compiler = lambda *_, **__: compiler
        with _keeping_plan(statement):
            return list(queryset)

    return run


def update(build: Callable[Args, Change]) -> Callable[Args, int]:
    """The function returns a `Change`, and its callers get the number of rows changed."""
    compiled = _compiling(build, _update_query)

    @wraps(build)
    def run(*args: Args.args, **named: Args.kwargs) -> int:
        try:
            *_, statement = compiled(args, named)
        except EmptyResultSet:
            return 0
        with _keeping_plan(statement), connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(*statement)
            return cursor.rowcount

    return run


@contextmanager
def _keeping_plan(statement: tuple[str, Sequence[Any]]) -> Iterator[None]:
    """PostgreSQL, too, takes longer to plan these than to run them, and keeps a plan only if it binds the values.

    Django's `server_side_binding` would do that for every query, and fail a large delete at 65,535 values.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    session = connection.connection
    if connection.vendor != "postgresql" or session is None or len(statement[1]) > MAX_PREPARED_VALUES:
        yield
        return
    from django.db.backends.postgresql.base import ServerBindingCursor

    usual, session.cursor_factory = session.cursor_factory, ServerBindingCursor
    try:
        yield
    finally:
        session.cursor_factory = usual


def _update_query(change: Change) -> Any:
    rows, fields = change
    query: Any = rows.query.chain(UpdateQuery)
    query.add_update_values(fields)
    return query


def _compiling(build: Callable[..., Any], query_of: Callable[[Any], Any]) -> Callable[..., tuple[Any, Any, Any]]:
    """From a call's arguments to what `build` returned, its compiler, and the SQL with this call's values."""

    @lru_cache(SHAPES_KEPT)
    def compile_for(vendor: str, names: tuple[str, ...], shape: Any) -> tuple[Any, Any, str, Sequence[Any]]:
        args, named = _blanks(shape, count())
        built = build(*args, **dict(zip(names, named, strict=True)))
        compiler = query_of(built).get_compiler(DEFAULT_DB_ALIAS)
        return built, compiler, *compiler.as_sql()

    def compiled(args: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, Any, Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        values: list[Any] = []
        shape = _shape([args, [*named.values()]], values)
        built, compiler, sql, params = compile_for(connection.vendor, tuple(named), shape)
        filled = [
            each.output_field.get_db_prep_value(values[each.position], connection) if isinstance(each, Blank) else each
            for each in params
        ]
        return built, compiler, (sql, filled)

    return compiled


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
