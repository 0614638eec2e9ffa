"""Rows that belong to one chat can be read only by naming that chat."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, ClassVar, NoReturn, Self, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)
Rows = TypeVar("Rows", bound=models.QuerySet[Any])


class ScopeError(Exception):
    pass


class ChatQuerySet(models.QuerySet[Row]):
    """One chat's rows. Rows created through it belong to that chat."""

    chat_id: int

    def _clone(self) -> Self:
        clone = super()._clone()  # type: ignore[misc]
        clone.chat_id = self.chat_id
        return clone

    def create(self, **fields: Any) -> Row:
        return super().create(chat_id=self.chat_id, **fields)

    def bulk_create(self, objs: Iterable[Row], *args: Any, **options: Any) -> list[Row]:
        rows = list(objs)
        for row in rows:
            row.chat_id = self.chat_id  # type: ignore[attr-defined]
        return super().bulk_create(rows, *args, **options)


class ScopedManager(models.Manager[Row]):
    def get_queryset(self) -> NoReturn:
        raise ScopeError(f"{self.model.__name__}.objects answers only through .for_chat(chat_id).")

    def for_chat(self, chat_id: int) -> ChatQuerySet[Row]:
        if type(chat_id) is not int:
            raise ScopeError(f"A chat id is an integer, not {type(chat_id).__name__}.")
        return _rows_of(self.model, chat_id).all()


@lru_cache(1024)
def _rows_of(model: Any, chat_id: int) -> ChatQuerySet[Any]:
    """Never evaluated. A job asks for the same few many times, and a copy costs a tenth of a new filter."""
    rows: ChatQuerySet[Any] = ChatQuerySet(model)
    rows.chat_id = chat_id
    return _of_its_kind(rows).filter(chat_id=chat_id)


class UnscopedManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return _of_its_kind(super().get_queryset())


def _of_its_kind(rows: Rows) -> Rows:
    return rows.filter(rows.model.subset) if rows.model.subset else rows


class TenantOwned(models.Model):
    chat = models.ForeignKey("tenants.Tenant", on_delete=models.CASCADE, related_name="+")

    # A proxy model names the rows that are its own.
    subset: ClassVar[models.Q | None] = None

    # First, so that it is Django's default manager: the admin, dumpdata and related rows need one that answers.
    unscoped: ClassVar[models.Manager[Self]] = UnscopedManager()
    objects: ClassVar[ScopedManager[Self]] = ScopedManager()

    class Meta:
        abstract = True
