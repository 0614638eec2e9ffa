"""Filters that are typed rather than listed, because there may be thousands of users and sources."""

from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime, time
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from contentbot.admin import searching
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.users import parse_chat_id
from twitter.models import Source

FEW_IDS = 100


class TypedFilter(admin.SimpleListFilter):
    template = "admin/contentbot/typed_filter.html"
    input_type = "search"
    placeholder = ""

    def has_output(self) -> bool:
        return True

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[Any]:
        return []

    def choices(self, changelist: Any) -> Iterator[Any]:
        """The list's other parameters, which the filter's form has to carry along."""
        for name, values in changelist.filter_params.items():
            if name != self.parameter_name:
                yield from ((name, value) for value in values)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        text = (self.value() or "").strip()
        if len(text) > searching.MAX_CHARACTERS:
            raise IncorrectLookupParameters(self.parameter_name)
        return queryset.filter(self.condition(text)) if text else queryset

    @staticmethod
    def condition(text: str) -> Q:
        raise NotImplementedError


class UserFilter(TypedFilter):
    title = parameter_name = "user"
    placeholder = "Name, @handle or id"

    @staticmethod
    def condition(text: str) -> Q:
        return owned_by(text)


class SourceFilter(TypedFilter):
    title = "source"
    parameter_name = "handle"
    placeholder = "@handle"

    @staticmethod
    def condition(text: str) -> Q:
        return Q(source__in=_spelled_out(Source.unscoped.filter(searching.equals("handle", text.lstrip("@")))))


def up_to_day(field: str) -> type[TypedFilter]:
    """Lists run newest first, so this jumps to any day."""

    class DayFilter(TypedFilter):
        title = "last day to show"
        parameter_name = "until"
        input_type = "date"

        @staticmethod
        def condition(text: str) -> Q:
            try:
                return Q((f"{field}__lte", datetime.combine(date.fromisoformat(text), time.max, UTC)))
            except ValueError as error:
                raise IncorrectLookupParameters(error) from None

    return DayFilter


def one_of(name: str, conditions: Mapping[str, Q | Callable[[], Q]]) -> type[admin.SimpleListFilter]:
    """A fixed list of choices, which costs no query to draw."""

    class ChoiceFilter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
            return [(choice, choice.capitalize()) for choice in conditions]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            if not (choice := self.value()):
                return queryset
            if choice not in conditions:
                raise IncorrectLookupParameters(choice)
            condition = conditions[choice]
            return queryset.filter(condition() if callable(condition) else condition)

    return ChoiceFilter


def users_called(text: str) -> QuerySet[Tenant]:
    """Find users by chat id, by a handle on any network, or by whole words of their name."""
    try:
        return Tenant.objects.filter(pk=parse_chat_id(text))
    except InvalidInput:
        name = text.lstrip("@") or text
        accounts = Connection.unscoped.filter(searching.equals("handle", name), disconnected_at=None)
        return Tenant.objects.filter(searching.has_word("name", name) | Q(pk__in=accounts.values("chat")))


def owned_by(text: str) -> Q:
    return Q(chat__in=_spelled_out(users_called(text)))


def _spelled_out(rows: QuerySet[Any]) -> QuerySet[Any] | list[int]:
    """Their ids, if they are few. Given a subquery, the database expects many and walks the whole list."""
    ids = list(rows.values_list("pk", flat=True)[: FEW_IDS + 1])
    return ids if len(ids) <= FEW_IDS else rows
