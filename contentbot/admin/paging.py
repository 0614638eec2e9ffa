"""Pages of a table that is too large to count."""

from typing import Any

from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.functional import cached_property

COUNT_AHEAD = 500


class CappedPaginator(Paginator[Any]):
    """Counts only a little past the page being shown, so every row can still be reached."""

    object_list: QuerySet[Any]

    def __init__(self, rows: QuerySet[Any], per_page: int, *, page: int) -> None:
        super().__init__(rows, per_page)
        self._skipped = (page - 1) * per_page
        self.cap = self._skipped + COUNT_AHEAD

    @cached_property
    def ids_from_here(self) -> list[Any]:
        return list(self.object_list.values_list("pk", flat=True)[self._skipped : self.cap + 1])

    @cached_property
    def count(self) -> int:
        return self._skipped + len(self.ids_from_here) if self.ids_from_here else 0

    @property
    def is_capped(self) -> bool:
        return self.count > self.cap


class CappedList(ChangeList):
    """Filters and sorts once, on ids alone, and joins other tables only for the rows shown."""

    paginator: CappedPaginator

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        shown = self.root_queryset.filter(pk__in=self.paginator.ids_from_here[: self.list_per_page])
        self.result_list = self.apply_select_related(shown).order_by(*self.queryset.query.order_by)
