"""Turning a use case into an admin action, which is also a button on the row's own page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ObjectDoesNotExist
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from tenants.errors import InvalidInput
from tenants.runtime.leases import Busy

MAX_ROWS = 100


@dataclass
class RowAction:
    work: Callable[[Any], str | None]
    """It may return a remark, and raises InvalidInput where it would do nothing."""
    short_description: str
    done: str
    applies: Callable[[Any], bool]
    most: int

    allowed_permissions = ("act",)

    def __post_init__(self) -> None:
        self.__name__ = self.work.__name__

    def __call__(self, page: admin.ModelAdmin[Any], request: HttpRequest, selected: QuerySet[Any]) -> None:
        rows = list(selected[: self.most + 1])
        if len(rows) > self.most:
            messages.error(request, f"Select at most {self.most} for this. Nothing was done.")
            return
        changed, remarks = [], []
        for row in rows:
            try:
                remark = self.work(row)
            except (InvalidInput, Busy, ObjectDoesNotExist) as error:
                messages.warning(request, format_html("{}: {}", row, str(error)))
            else:
                page.log_change(request, row, self.done)
                changed.append(str(row))
                remarks += [format_html("{}: {}", row, remark)] if remark else []
        if changed:
            messages.success(request, f"{self.done}: {', '.join(changed)}.")
        for remark in remarks:
            messages.info(request, remark)


def row_action(
    label: str, *, done: str, applies: Callable[[Any], bool], most: int = MAX_ROWS
) -> Callable[[Callable[[Any], str | None]], RowAction]:
    """`applies` only decides whether to show the button. Refusing is up to the use case."""
    return lambda work: RowAction(work, label, done, applies, most)
