"""Sources, and what the model wrote about them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from contentbot.admin import links, searching
from contentbot.admin.actions import row_action
from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import badge, column, excerpt, link, list_url, moment, named, opening, user, yes_no
from contentbot.admin.filters import SourceFilter, one_of
from contentbot.admin.permissions import may
from contentbot.admin.resubmitting import once
from contentbot.admin.site import site
from contentbot.admin.sources import add_sources
from contentbot.admin.stopped import still_stopped
from contentbot.admin.troubles import FAILING_SOURCE
from tenants.errors import InvalidInput
from twitter.models import Folder, Item, Source, SourceOverview, TwitterAccount
from twitter.polling.readers import KINDS
from twitter.watchlist import folders, watching
from twitter.watchlist.overviews import edit_overview

STATES = {
    "watched": Q(is_paused=False),
    "failing": FAILING_SOURCE,
    "paused": Q(is_paused=True, is_removed=False),
    "removed": Q(is_removed=True),
}


@row_action("Pause", done="Paused", applies=lambda source: not source.is_paused)
def pause(source: Source) -> None:
    if source.is_paused:
        raise InvalidInput("Its user removed it." if source.is_removed else "It is already paused. Resume undoes that.")
    watching.pause(source)


@row_action("Resume", done="Resumed", applies=lambda source: source.is_paused and not source.is_removed)
def resume(source: Source) -> str:
    if source.is_removed:
        raise InvalidInput("Its user removed it, so only they can watch it again.")
    if not source.is_paused:
        advice = still_stopped(source.chat) or "To read it at once, use Run cycle now on its user’s page."
        raise InvalidInput(f"It is not paused. {advice}")
    watching.resume(source)
    return still_stopped(source.chat)


class SourceForm(forms.ModelForm[Source]):
    def clean_hashtags(self) -> str:
        try:
            watching.parse_hashtags(self.cleaned_data["hashtags"])
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["hashtags"]


@admin.register(Source, site=site)
class SourcePage(OwnedPage[Source]):
    change_form_template = "admin/contentbot/source.html"
    form = SourceForm
    list_display = (
        named("source"),
        column("kind", "kind", lambda kind: KINDS[kind]),
        user,
        "state",
        column("last poll", "last_polled_at", moment),
        column("last error", "last_error", excerpt),
        "threshold",
        column("auto", "auto_approve", yes_no),
        column("link", "page_url", opening),
    )
    list_filter = (
        one_of("state", STATES),
        one_of("kind", {kind: Q(kind=kind) for kind in KINDS}),
        "is_mine",
        "auto_approve",
        "last_polled_at",
    )
    search_fields = ("handle", "name", "page_url", "last_error")
    search_help_text = "A handle, a name, a site, a user, an id, or words from an error."
    id_fields = ("pk", "chat_id", "key")
    hidden_fields = ("sealed", "cursor")
    actions = (pause, resume)
    editable_fields = ("threshold", "auto_approve", "use_picture", "tone", "language", "hashtags")
    fieldsets = (
        (
            None,
            {
                "fields": (
                    "chat",
                    "kind",
                    "name",
                    "bio",
                    "folder",
                    "fetched_from",
                    "is_mine",
                    "is_private",
                    "state",
                )
            },
        ),
        (
            "Polling",
            {
                "fields": (
                    "last_polled_at",
                    "last_error",
                    "next_poll_at",
                    "watch_from",
                    "shipped_until",
                    "feed",
                )
            },
        ),
        ("Settings", {"fields": editable_fields}),
    )

    def state(self, source: Source) -> str:
        states = {"removed": source.is_removed, "paused": source.is_paused, "failing": source.last_error}
        return badge(next((state for state, applies in states.items() if applies), "watched"))

    def fetched_from(self, source: Source) -> str:
        return source.public_address

    def save_field(self, row: Source, name: str, value: Any) -> None:
        watching.configure(row, name, value)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add", self.model)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return once(request, lambda: add_sources(request, self), then=request.get_full_path())

    def matching(self, word: str) -> Q:
        """A feed's own address is not searched, so any link finds the feeds of its site."""
        on_site = Q(searching.contains(Source, "page_url", links.site_of(word)), is_person=False)
        return super().matching(word) | on_site if links.is_link(word) else super().matching(word)

    def searchable(self, rows: Any) -> Any:
        """All of them: an old source is as current as a new one."""
        return rows

    def details(self, request: HttpRequest, row: Source) -> dict[str, Any]:
        return {"items_url": list_url(Item, user=row.chat_id, handle=row.handle)}


@admin.register(TwitterAccount, site=site)
class TwitterAccountPage(SourcePage):
    list_filter = (one_of("state", STATES), "is_mine", "auto_approve", "last_polled_at")  # type: ignore[assignment]


@admin.register(Folder, site=site)
class FolderPage(OwnedPage[Folder]):
    list_display = (named("folder"), user, "threshold")
    list_filter = ("threshold",)
    search_fields = ("name",)
    editable_fields = ("threshold",)

    def save_field(self, row: Folder, name: str, value: int | None) -> None:
        folders.set_threshold(row, value)


@admin.register(SourceOverview, site=site)
class OverviewPage(OwnedPage[SourceOverview]):
    list_display = (
        column("persona", "persona", excerpt),
        column("source", "source", link),
        user,
        column("topics", "topics", excerpt),
        column("refreshed", "refreshed_at", moment),
    )
    list_select_related = ("chat", "source")
    list_filter = (SourceFilter, "refreshed_at")
    search_fields = ("source__handle", *SourceOverview.FIELDS)
    editable_fields = SourceOverview.FIELDS

    def save_field(self, row: SourceOverview, name: str, value: str) -> None:
        edit_overview(row.source, name, value)
