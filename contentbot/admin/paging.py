"""Pages of a table that is too large to count."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet

COUNT_AHEAD = 500


class CappedPaginator(Paginator[Any]):
    """Counts only a little past the page being shown, so every row can still be reached."""

    object_list: QuerySet[Any]

    def __init__(self, rows: QuerySet[Any], per_page: int, *, page: int) -> None:
        super().__init__(rows, per_page)
        self.cap = (page - 1) * per_page + COUNT_AHEAD

    @cached_property
    def count(self) -> int:
        return self.object_list.values("pk")[: self.cap + 1].count()

    @property
    def is_capped(self) -> bool:
        return self.count > self.cap
