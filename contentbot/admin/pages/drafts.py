"""Drafts and their history. None of it has a form: only the user changes a draft, and only the publisher moves it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from contentbot.admin.actions import row_action
from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import badge, column, excerpt, link, moment, on_x, outside_link, page_url, status, user
from contentbot.admin.filters import one_of, up_to_day
from contentbot.admin.permissions import may_view
from contentbot.admin.site import site
from contentbot.admin.stopped import require_working
from contentbot.admin.troubles import DELAYED, IN_DOUBT, OPEN_HOLD
from publishing.delivery import retrying
from publishing.drafts.actions import Action, allowed_actions
from publishing.drafts.selection import find
from publishing.models import Attempt, Card, Delivery, Draft, Hold, Media, Part, Version, with_status
from tenants.errors import InvalidInput

IS_UNSURE = Q(pk__in=Attempt.unscoped.filter(IN_DOUBT).values("part__delivery"))
_BY_STATUS = {
    **{status.value: with_status(Delivery.unscoped.all(), status) for status in Draft.Status},
    Draft.Status.APPROVED.value: Q(is_approved=True),
    Draft.Status.DELETED.value: Q(deleted_at__isnull=False),
}


def _number(row: Draft | Delivery) -> int:
    return row.number if isinstance(row, Delivery) else row.pk


def _allows(action: Action) -> Callable[[Draft | Delivery], bool]:
    return lambda row: action in allowed_actions(row.chat, find(row.chat_id, _number(row)))


def _on_an_account(condition: Q) -> Q:
    return Q(pk__in=Delivery.unscoped.filter(condition).values("draft"))


@row_action("Retry now", done="Due again now", applies=_allows(Action.RETRY))
def retry(row: Draft | Delivery) -> None:
    require_working(row.chat)
    with _advising(row):
        retrying.retry_now(row.chat_id, _number(row))


@row_action("Ask the user again", done="Asked again", applies=_allows(Action.ASK_AGAIN))
def ask_again(row: Draft | Delivery) -> None:
    if row.chat.blocked_at or not row.chat.is_active:
        require_working(row.chat)
    with _advising(row):
        retrying.ask_again(row.chat_id, _number(row))


@contextmanager
def _advising(row: Draft | Delivery) -> Iterator[None]:
    """Add to a refusal what can be done instead."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{error} {_advice(Draft.Status(row.status))}") from None


def _advice(status: Draft.Status) -> str:
    if status == Draft.Status.HELD:
        return "Its user has to answer: use “Ask the user again”."
    if status in Draft.UNSCHEDULED:
        return "Only its user can publish or schedule it, in the bot."
    if status in Draft.FINISHED:
        return f"It is {status.label.lower()}, so there is nothing left to do."
    return "The bot carries on with it by itself, and asks its user if it has to."


def _waiting_on(holds: Iterable[Hold], deliveries: Iterable[Delivery]) -> str:
    reasons = [*(hold.in_words for hold in holds if not hold.resolved_at), *(each.last_error for each in deliveries)]
    return excerpt(next(filter(None, reasons), ""))


def _story(request: HttpRequest, holds: QuerySet[Hold], owners: Sequence[Draft | Delivery]) -> dict[str, Any]:
    threads = [(owner, owner.parts.prefetch_related("media", "attempts")) for owner in owners]
    return {"threads": threads, "holds": holds.order_by("-pk"), "may_view_media": may_view(request, Media)}


@admin.register(Draft, site=site)
class DraftPage(OwnedPage[Draft]):
    change_form_template = "admin/contentbot/draft.html"
    list_display = (
        "__str__",
        column("text", "text", excerpt),
        column("status", "status", badge),
        user,
        "accounts",
        column("scheduled for", "scheduled_at", moment),
        "waiting_on",
        "links",
    )
    list_filter = (
        one_of("status", _BY_STATUS),
        one_of("trouble", {"delayed": _on_an_account(DELAYED), "outcome unknown": _on_an_account(IS_UNSURE)}),
        "origin",
        "created_at",
        up_to_day("created_at"),
    )
    search_fields = (
        "parts__text",
        "deliveries__parts__text",
        "deliveries__parts__url",
        "source_url",
        "reply_url",
        "deliveries__last_error",
    )
    actions = (retry, ask_again)
    fieldsets = (
        (None, {"fields": ("chat", "accounts", "origin", "revision", "created_at", "deleted_at")}),
        ("In a team", {"fields": ("author", "editor", "approved_by")}),
        ("Source", {"classes": ("collapse",), "fields": ("source", "source_text", "quote")}),
    )

    def accounts(self, draft: Draft) -> str:
        pages = ((page_url(Delivery, delivery.pk), delivery.connection) for delivery in draft.chosen)
        return format_html_join(", ", '<a href="{}"><bdi>{}</bdi></a>', pages)

    def waiting_on(self, draft: Draft) -> str:
        return _waiting_on(draft.holds.all(), draft.chosen)

    def links(self, draft: Draft) -> str:
        return format_html_join(" ", "{}", ((on_x(delivery),) for delivery in draft.chosen))

    def approved_by(self, draft: Draft) -> str:
        return ", ".join(map(str, draft.approvers)) or "Nobody"

    def get_fieldsets(self, request: HttpRequest, obj: Draft | None = None) -> Any:
        return [each for each in self.fieldsets if each[0] != "In a team" or (obj and obj.chat.is_team)]

    def source(self, draft: Draft) -> str:
        return outside_link(draft.source_url, draft.source_url) or "None"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Draft]:
        # What comes from a private repository is its user's alone. Its deliveries have what they agreed to publish.
        shown = super().get_queryset(request).exclude(is_private=True)
        return shown.prefetch_related("parts", "holds", "deliveries__connection", "deliveries__parts")

    def details(self, request: HttpRequest, row: Draft) -> dict[str, Any]:
        frozen = [delivery for delivery in row.chosen if delivery.is_frozen]
        return _story(request, row.holds.all(), frozen if frozen and frozen == row.chosen else [row, *frozen])


@admin.register(Delivery, site=site)
class DeliveryPage(OwnedPage[Delivery]):
    change_form_template = "admin/contentbot/draft.html"
    list_display = (
        "__str__",
        column("draft", "draft", link),
        status,
        user,
        column("account", "connection", link),
        column("scheduled for", "scheduled_at", moment),
        "waiting_on",
        on_x,
    )
    list_filter = ("status", one_of("trouble", {"delayed": DELAYED, "outcome unknown": IS_UNSURE}), "is_chosen")
    search_fields = ("parts__text", "parts__url", "last_error")
    list_select_related = ("chat", "draft", "connection")
    hidden_fields = ("own_texts", "options", "dropped_handles")
    actions = (retry, ask_again)
    fieldsets = (
        (None, {"fields": ("chat", "draft", "connection", "status", "scheduled_at", "published_at", "metrics")}),
        ("Sending", {"fields": ("last_error", "tries", "due_at", "backoff_until", "price")}),
        (
            "Consent",
            {
                "fields": (
                    "is_chosen",
                    "revision",
                    "consent_revision",
                    "consent_by",
                    "approver",
                    "quote",
                    "source_waived",
                )
            },
        ),
    )

    def waiting_on(self, delivery: Delivery) -> str:
        return _waiting_on(delivery.holds.all(), [delivery])

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        return super().get_queryset(request).prefetch_related("parts", "holds")

    def details(self, request: HttpRequest, row: Delivery) -> dict[str, Any]:
        return _story(request, row.holds.all(), [row])


@admin.register(Part, site=site)
class PartPage(OwnedPage[Part]):
    list_display = (
        "__str__",
        "belongs_to",
        column("text", "text", excerpt),
        user,
        on_x,
    )
    list_select_related = ("chat", "draft", "delivery")
    list_filter = (one_of("state", {"posted": ~Q(remote_id=""), "not posted": Q(remote_id="")}),)
    search_fields = ("text", "url", "remote_id")

    def belongs_to(self, part: Part) -> str:
        return link(owner) if (owner := part.delivery or part.draft) else ""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Part]:
        return super().get_queryset(request).exclude(draft__is_private=True)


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
        column("delivery", "part.delivery", link),
        "part",
        user,
        column("started", "started_at", moment),
        column("error", "error", excerpt),
    )
    list_select_related = ("chat", "part__delivery")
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
