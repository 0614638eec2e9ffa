"""Drafts and their history. None of it has a form: only the user changes a draft, and only the publisher moves it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from contentbot.admin.actions import row_action
from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import badge, column, excerpt, link, moment, on_x, outside_link, status, user
from contentbot.admin.filters import one_of, up_to_day
from contentbot.admin.permissions import may_view
from contentbot.admin.site import site
from contentbot.admin.stopped import require_working
from contentbot.admin.troubles import DELAYED_DRAFT, IN_DOUBT, OPEN_HOLD
from publishing import retrying
from publishing.actions import Action, allowed_actions
from publishing.models import Attempt, Card, Draft, Hold, Media, Part, Stoppage, Version
from tenants.errors import InvalidInput

IS_UNSURE = Q(pk__in=Attempt.unscoped.filter(IN_DOUBT).values("part__draft"))
# What comes from a private repository is its user's alone, until they have said to publish it. They never say that
# of an original's own words: its copies have what goes out.
SECRET_DRAFTS = Draft.unscoped.filter(
    Q(connection=None) | Q(consent_revision=None, scheduled_at=None, published_at=None), is_private=True
)


def _allows(action: Action) -> Callable[[Draft], bool]:
    return lambda draft: action in allowed_actions(draft.chat, draft)


@row_action("Retry now", done="Due again now", applies=_allows(Action.RETRY))
def retry(draft: Draft) -> None:
    require_working(draft.chat)
    with _advising(draft):
        retrying.retry_now(draft.chat_id, draft.pk)


@row_action("Ask the user again", done="Asked again", applies=_allows(Action.ASK_AGAIN))
def ask_again(draft: Draft) -> None:
    if draft.chat.blocked_at or not draft.chat.is_active:
        require_working(draft.chat)
    with _advising(draft):
        retrying.ask_again(draft.chat_id, draft.pk)


@contextmanager
def _advising(draft: Draft) -> Iterator[None]:
    """Add to a refusal what can be done instead."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{error} {_advice(draft)}") from None


def _advice(draft: Draft) -> str:
    if draft.status == Draft.Status.HELD:
        return "Its user has to answer: use “Ask the user again”."
    if draft.status == Draft.Status.COPIED:
        return "Each account has its own copy: act on those."
    if draft.status in Draft.UNSCHEDULED:
        return "Only its user can publish or schedule it, in the bot."
    if draft.status in Draft.FINISHED:
        return f"It is {draft.get_status_display().lower()}, so there is nothing left to do."
    return "The bot carries on with it by itself, and asks its user if it has to."


@admin.register(Draft, site=site)
class DraftPage(OwnedPage[Draft]):
    change_form_template = "admin/contentbot/draft.html"
    list_display = (
        "__str__",
        column("text", "text", excerpt),
        status,
        user,
        column("account", "connection", lambda connection: link(connection) if connection else ""),
        column("scheduled for", "scheduled_at", moment),
        "waiting_on",
        on_x,
    )
    list_filter = (
        "status",
        one_of("trouble", {"delayed": DELAYED_DRAFT, "outcome unknown": IS_UNSURE}),
        "origin",
        "created_at",
        up_to_day("created_at"),
    )
    search_fields = ("parts__text", "parts__url", "source_url", "reply_url", "last_error")
    list_select_related = ("chat", "connection")
    actions = (retry, ask_again)
    fieldsets = (
        (None, {"fields": ("chat", "status", "origin", "created_at", "scheduled_at", "published_at", "metrics")}),
        ("Sending", {"fields": ("last_error", "tries", "due_at", "backoff_until", "price")}),
        ("Consent", {"fields": ("revision", "consent_revision", "connection", "original", "copied_to")}),
        ("Source", {"classes": ("collapse",), "fields": ("source", "source_text", "quote", "source_waived")}),
    )

    def waiting_on(self, draft: Draft) -> str:
        if hold := next((hold for hold in draft.holds.all() if not hold.resolved_at), None):
            return excerpt(f"{hold}. {hold.detail}")
        return excerpt(draft.last_error)

    def copied_to(self, draft: Draft) -> str:
        copies = draft.copies.select_related("connection").order_by("pk")
        return format_html_join(", ", "{} ({})", ((link(copy), copy.connection) for copy in copies)) or "None"

    def source(self, draft: Draft) -> str:
        return outside_link(draft.source_url, draft.source_url) or "None"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Draft]:
        return super().get_queryset(request).exclude(pk__in=SECRET_DRAFTS).prefetch_related("parts", "holds")

    def details(self, request: HttpRequest, row: Draft) -> dict[str, Any]:
        return {
            "parts": row.parts.prefetch_related("media", "attempts"),
            "holds": row.holds.order_by("-pk"),
            "may_view_media": may_view(request, Media),
        }


@admin.register(Part, site=site)
class PartPage(OwnedPage[Part]):
    list_display = (
        "__str__",
        column("draft", "draft", link),
        column("text", "text", excerpt),
        user,
        on_x,
    )
    list_select_related = ("chat", "draft")
    list_filter = (one_of("state", {"posted": ~Q(remote_id=""), "not posted": Q(remote_id="")}),)
    search_fields = ("text", "url", "remote_id")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Part]:
        return super().get_queryset(request).exclude(draft__in=SECRET_DRAFTS)


@admin.register(Version, site=site)
class VersionPage(OwnedPage[Version]):
    list_display = ("__str__", column("draft", "draft", link), user, column("replaced", "replaced_at", moment))
    list_select_related = ("chat", "draft")
    list_filter = ("is_undone", "replaced_at")
    search_fields = ("content",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Version]:
        return super().get_queryset(request).exclude(draft__is_private=True)


@admin.register(Card, site=site)
class CardPage(OwnedPage[Card]):
    list_display = ("__str__", "draft", "video", user, "message_id")
    list_select_related = ("chat", "draft", "video")
    list_filter = ("is_whole",)
    search_fields = ("state",)


@admin.register(Attempt, site=site)
class AttemptPage(OwnedPage[Attempt]):
    list_display = (
        "__str__",
        column("outcome", "outcome", badge),
        column("draft", "part.draft", link),
        "part",
        user,
        column("started", "started_at", moment),
        column("error", "error", excerpt),
    )
    list_select_related = ("chat", "part__draft")
    list_filter = (one_of("state", {"in doubt": IN_DOUBT}), "outcome", "started_at")
    search_fields = ("text", "error")


@admin.register(Hold, site=site)
class HoldPage(OwnedPage[Hold]):
    list_display = (
        "reason",
        column("draft", "draft", link),
        user,
        column("detail", "detail", excerpt),
        column("asked", "created_at", moment),
        column("answered", "resolved_at", moment),
    )
    list_select_related = ("chat", "draft")
    list_filter = (one_of("state", {"open": OPEN_HOLD, "answered": ~Q(resolved_at=None)}), "reason", "created_at")
    search_fields = ("detail",)


@admin.register(Stoppage, site=site)
class StoppagePage(OwnedPage[Stoppage]):
    list_display = (column("error", "error", excerpt), user, "tries", column("until", "until", moment))
    list_filter = ("is_firm", "failed_at")
    search_fields = ("error",)
