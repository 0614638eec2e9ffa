"""What every page shares: it is read-only unless it says otherwise, and its list stays quick on a large table."""

import re
from typing import Any, ClassVar, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import flatten_fieldsets, lookup_spawns_duplicates
from django.contrib.admin.views.main import PAGE_VAR
from django.db.models import BigIntegerField, Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from contentbot.admin import searching, words
from contentbot.admin.actions import RowAction
from contentbot.admin.columns import page_url
from contentbot.admin.filters import UserFilter, owned_by
from contentbot.admin.paging import CappedList, CappedPaginator

Row = TypeVar("Row", bound=Model)

# No index helps to find words, so a search for them reads only this many rows.
SEARCH_DEPTH = 50_000


class Page(admin.ModelAdmin[Row]):
    change_list_template = "admin/contentbot/list.html"
    change_form_template = "admin/contentbot/detail.html"
    list_per_page = 50
    list_max_show_all = 0
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()
    ordering: ClassVar[tuple[str, ...]] = ("-pk",)

    hidden_fields: ClassVar[tuple[str, ...]] = ()
    """Never shown, and never filtered on."""
    editable_fields: ClassVar[tuple[str, ...]] = ()
    """Each is saved by `save_field`, and only if the operator changed it."""
    id_fields: ClassVar[tuple[str, ...]] = ()
    """Indexed columns in which a searched number is looked up."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return bool(self.editable_fields) and self.has_act_permission(request)

    def has_act_permission(self, request: HttpRequest) -> bool:
        """The model's change permission, which actions need even where there is no form."""
        return super().has_change_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Row]:
        return super().get_queryset(request).defer(*self.hidden_fields)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        if lookup.split("__")[0] in self.hidden_fields or "\0" in value:
            return False
        return super().lookup_allowed(lookup, value, request)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[CappedList]:
        return CappedList

    def get_paginator(self, request: HttpRequest, queryset: QuerySet[Row], per_page: int, *_: Any, **__: Any) -> Any:
        page = request.GET.get(PAGE_VAR, "")
        return CappedPaginator(queryset, per_page, page=int(page) if re.fullmatch(r"[1-9][0-9]{0,8}", page) else 1)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Row], search_term: str
    ) -> tuple[QuerySet[Row], bool]:
        term = search_term.strip()
        if not term:
            return queryset, False
        if self.id_fields and re.fullmatch(r"-?[0-9]{1,19}", term) and abs(int(term)) <= BigIntegerField.MAX_BIGINT:
            by_id = queryset.filter(Q(*((field, int(term)) for field in self.id_fields), _connector=Q.OR))
            if by_id.exists():
                return by_id, False
        wanted = searching.words_in(term[: searching.MAX_PASTED])
        if len(" ".join(wanted)) > searching.MAX_CHARACTERS:
            messages.error(request, f"Search for {searching.MAX_CHARACTERS} characters at most.")
            return queryset.none(), False
        found = self.searchable(queryset).filter(*map(self.matching, wanted))
        return found, any(lookup_spawns_duplicates(self.opts, field) for field in self.search_fields)

    def matching(self, word: str) -> Q:
        word = word.lstrip("@") or word
        return Q(*(searching.contains(self.model, field, word) for field in self.search_fields), _connector=Q.OR)

    def searchable(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        return rows

    def get_fields(self, request: HttpRequest, obj: Row | None = None) -> Any:
        return self.fields or [field.name for field in self.opts.fields if field.name not in self.hidden_fields]

    def get_readonly_fields(self, request: HttpRequest, obj: Row | None = None) -> list[str]:
        shown = flatten_fieldsets(self.get_fieldsets(request, obj))
        return [name for name in shown if name not in self.editable_fields]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        # Changes are judged against what the form showed, so an old form undoes nothing that happened since.
        return super().formfield_for_dbfield(db_field, request, show_hidden_initial=True, **kwargs)

    def save_model(self, request: HttpRequest, obj: Row, form: forms.ModelForm[Row], change: bool) -> None:
        for name in form.changed_data:
            self.save_field(obj, name, form.cleaned_data[name])

    def save_field(self, row: Row, name: str, value: Any) -> None:
        raise NotImplementedError

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(
            request, {"title": str(self.opts.verbose_name_plural).capitalize(), **(extra_context or {})}
        )

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if (obj := context["original"]) is not None:
            offered = filter(None, self.get_actions(request).values())
            buttons = [(name, label) for act, name, label in offered if isinstance(act, RowAction) and act.applies(obj)]
            context |= {"title": words.name(obj), "subtitle": None, "buttons": buttons, **self.details(request, obj)}
        return super().render_change_form(request, context, *args, **kwargs)

    def details(self, request: HttpRequest, row: Row) -> dict[str, Any]:
        """More context for the row's own template."""
        return {}

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse | None:
        response = super().response_action(request, *args, **kwargs)
        if response and "from_detail" in request.POST:
            return HttpResponseRedirect(page_url(self.model, request.POST[ACTION_CHECKBOX_NAME]))
        return response


class OwnedPage(Page[Row]):
    """For rows that belong to a user. They are listed newest first."""

    list_select_related: ClassVar[tuple[str, ...]] = ("chat",)
    id_fields: ClassVar[tuple[str, ...]] = ("pk", "chat_id")
    search_help_text = (
        f"An id, a user, or words. Words are looked for in the newest {SEARCH_DEPTH:,} that pass the filters."
    )

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [UserFilter, *self.list_filter]

    def matching(self, word: str) -> Q:
        return super().matching(word) | owned_by(word)

    def searchable(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        age = self.ordering[0].removeprefix("-")
        oldest = rows.order_by(f"-{age}").values_list(age, flat=True)[SEARCH_DEPTH - 1 : SEARCH_DEPTH]
        return rows.filter(**{f"{age}__gte": oldest[0]}) if oldest else rows
