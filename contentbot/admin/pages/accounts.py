"""Watched accounts, and what the model wrote about them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from contentbot.admin import links, searching, sources
from contentbot.admin.actions import row_action
from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import badge, column, excerpt, link, list_url, moment, named, on_x, user, yes_no
from contentbot.admin.filters import AccountFilter, one_of
from contentbot.admin.permissions import may
from contentbot.admin.resubmitting import once
from contentbot.admin.site import site
from contentbot.admin.stopped import still_stopped
from contentbot.admin.troubles import FAILING_ACCOUNT
from tenants.errors import InvalidInput
from twitter import watching
from twitter.models import AccountOverview, Tweet, TwitterAccount
from twitter.overviews import edit_overview

STATES = {
    "watched": Q(is_paused=False),
    "failing": FAILING_ACCOUNT,
    "paused": Q(is_paused=True, is_removed=False),
    "removed": Q(is_removed=True),
}


@row_action("Pause", done="Paused", applies=lambda account: not account.is_paused)
def pause(account: TwitterAccount) -> None:
    if account.is_paused:
        raise InvalidInput(
            "Its user removed it." if account.is_removed else "It is already paused. Resume undoes that."
        )
    watching.pause(account)


@row_action("Resume", done="Resumed", applies=lambda account: account.is_paused and not account.is_removed)
def resume(account: TwitterAccount) -> str:
    if account.is_removed:
        raise InvalidInput("Its user removed it, so only they can watch it again.")
    if not account.is_paused:
        advice = still_stopped(account.chat) or "To read it at once, use Run cycle now on its user’s page."
        raise InvalidInput(f"It is not paused. {advice}")
    watching.resume(account)
    return still_stopped(account.chat)


class AccountForm(forms.ModelForm[TwitterAccount]):
    def clean_hashtags(self) -> str:
        try:
            watching.parse_hashtags(self.cleaned_data["hashtags"])
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["hashtags"]


@admin.register(TwitterAccount, site=site)
class AccountPage(OwnedPage[TwitterAccount]):
    change_form_template = "admin/contentbot/account.html"
    form = AccountForm
    list_display = (
        named("source"),
        "kind",
        user,
        "state",
        column("last poll", "last_polled_at", moment),
        column("last error", "last_error", excerpt),
        "threshold",
        column("auto", "auto_approve", yes_no),
        on_x,
    )
    list_filter = (one_of("state", STATES), "kind", "is_mine", "auto_approve", "last_polled_at")
    search_fields = ("handle", "name", "page_url", "last_error")
    search_help_text = "A handle, a name, a site, a user, an id, or words from an error."
    id_fields = ("pk", "chat_id", "x_id")
    hidden_fields = ("sealed",)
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
                    "x_id",
                    "since_id",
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
                    "trouble",
                    "next_poll_at",
                    "watch_from",
                    "shipped_until",
                    "feed",
                )
            },
        ),
        ("Settings", {"fields": editable_fields}),
    )

    def state(self, account: TwitterAccount) -> str:
        states = {"removed": account.is_removed, "paused": account.is_paused, "failing": account.last_error}
        return badge(next((state for state, applies in states.items() if applies), "watched"))

    def fetched_from(self, account: TwitterAccount) -> str:
        return account.public_address or "X"

    def save_field(self, row: TwitterAccount, name: str, value: Any) -> None:
        watching.configure(row, name, value)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add", TwitterAccount)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return once(request, lambda: sources.add_sources(request, self), then=request.get_full_path())

    def matching(self, word: str) -> Q:
        """A feed's own address is not searched, so any link finds the feeds of its site."""
        on_site = Q(searching.contains(TwitterAccount, "page_url", links.site_of(word)), kind=TwitterAccount.Kind.FEED)
        return super().matching(word) | on_site if links.is_link(word) else super().matching(word)

    def searchable(self, rows: Any) -> Any:
        """All of them: an old account is as current as a new one."""
        return rows

    def details(self, request: HttpRequest, row: TwitterAccount) -> dict[str, Any]:
        return {"tweets_url": list_url(Tweet, user=row.chat_id, handle=row.handle)}


@admin.register(AccountOverview, site=site)
class OverviewPage(OwnedPage[AccountOverview]):
    list_display = (
        column("persona", "persona", excerpt),
        column("account", "account", link),
        user,
        column("topics", "topics", excerpt),
        column("refreshed", "refreshed_at", moment),
    )
    list_select_related = ("chat", "account")
    list_filter = (AccountFilter, "refreshed_at")
    search_fields = ("account__handle", *AccountOverview.FIELDS)
    editable_fields = AccountOverview.FIELDS

    def save_field(self, row: AccountOverview, name: str, value: str) -> None:
        edit_overview(row.account, name, value)
