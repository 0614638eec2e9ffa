"""Deprecated, and unused here: call `list()` or `.update()` on the queryset."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db.models import QuerySet

Args = ParamSpec("Args")
Row = TypeVar("Row")
Change = tuple[QuerySet[Any], dict[str, Any]]


def select(build: Callable[Args, QuerySet[Any, Row]]) -> Callable[Args, list[Row]]:
    """Make a function that returns a queryset return its rows."""
    return wraps(build)(lambda *args, **named: list(build(*args, **named)))


def update(build: Callable[Args, Change]) -> Callable[Args, int]:
    """Make a function that returns rows and their new values update them."""

    @wraps(build)
    def run(*args: Args.args, **named: Args.kwargs) -> int:
        rows, fields = build(*args, **named)
        return rows.update(**fields)

    return run
