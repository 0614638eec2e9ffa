"""The bot's users, and what the operator can do to them."""

from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path

from contentbot.admin import keys
from contentbot.admin.actions import row_action
from contentbot.admin.base import Page
from contentbot.admin.columns import badge, column, list_url, moment, yes_no
from contentbot.admin.filters import one_of
from contentbot.admin.permissions import may, may_view
from contentbot.admin.site import site
from contentbot.cron.manual import run_now
from contentbot.cron.models import CycleRun
from publishing.models import Draft, Video
from tenants import users
from tenants.credentials import saved_key_names
from tenants.erasing import erase
from tenants.errors import InvalidInput
from tenants.models import Notice, Problem, Tenant
from tenants.models.tenant import is_working
from tenants.money import dollars
from tenants.outbox import notify
from twitter.models import Tweet, TwitterAccount
from twitter.watching import resume_user

# They run one after another while the browser waits.
MAX_CYCLES_AT_ONCE = 5
LINKED_LISTS = (TwitterAccount, Tweet, Draft, Video, CycleRun, Problem, Notice)
STATES = {
    "working": is_working(),
    "paused": Q(paused_at__isnull=False),
    "blocked": Q(blocked_at__isnull=False),
    "disabled": Q(is_active=False),
}


@row_action("Run cycle now", done="Ran the cycle", applies=lambda user: user.is_working, most=MAX_CYCLES_AT_ONCE)
def run_cycle(user: Tenant) -> None:
    run = run_now(user.chat_id)
    if not run.ok:
        raise InvalidInput(f"The cycle ran, but not every step worked. {run.errors}")


@row_action("Pause", done="Paused", applies=lambda user: not user.paused_at)
@transaction.atomic
def pause(user: Tenant) -> None:
    if not user.paused_at:
        users.pause(user)
        notify(user.chat_id, "paused")


@row_action("Resume", done="Resumed", applies=lambda user: bool(user.paused_at))
def resume(user: Tenant) -> None:
    _lift(user, paused_at=None)


@row_action("Disable", done="Disabled", applies=lambda user: user.is_active)
@transaction.atomic
def disable(user: Tenant) -> None:
    if user.is_active:
        users.disable(user)
        notify(user.chat_id, "disabled")


@row_action("Enable", done="Enabled", applies=lambda user: not user.is_active)
def enable(user: Tenant) -> None:
    _lift(user, is_active=True)


@transaction.atomic
def _lift(user: Tenant, **lifted: object) -> None:
    was_working = user.is_working
    resume_user(user, **lifted)
    if user.is_working and not was_working:
        notify(user.chat_id, "resumed")


@admin.register(Tenant, site=site)
class UserPage(Page[Tenant]):
    change_form_template = "admin/contentbot/user.html"
    list_display = (
        "__str__",
        "name",
        "state",
        column("last cycle", "last_cycle_at", moment),
        column("monthly limit", "monthly_limit", dollars),
        column("on your X app", "on_operator_app", yes_no),
        column("joined", "joined_at", moment),
    )
    list_filter = (one_of("state", STATES), "on_operator_app", "joined_at")
    search_fields = ("name", "x_handle")
    search_help_text = "A chat id, a name or an X handle."
    id_fields = ("chat_id", "x_user_id")
    ordering = ("-joined_at",)
    actions = (run_cycle, pause, resume, disable, enable)
    editable_fields = ("budget_cap",)
    fieldsets = (
        (None, {"fields": ("chat_id", "name", "state", "timezone", "joined_at", "last_cycle_at", "setup_left")}),
        ("Money", {"fields": ("budget", "budget_cap", "on_operator_app")}),
        ("Connections", {"fields": ("x_handle", "x_user_id", "x_premium", "model_choice", "model_name", "saved_keys")}),
        (
            "Their own settings",
            {
                "classes": ("collapse",),
                "fields": (
                    "interests",
                    "page_size",
                    ("quiet_from", "quiet_until"),
                    "digest_times",
                    "slots",
                    "native_quotes",
                    "wants_summary",
                ),
            },
        ),
    )

    def state(self, user: Tenant) -> str:
        stops = {"disabled": not user.is_active, "blocked": user.blocked_at, "paused": user.paused_at}
        return badge(next((state for state, applies in stops.items() if applies), "working"))

    def saved_keys(self, user: Tenant) -> str:
        return ", ".join(sorted(saved_key_names(user.chat_id))) or "None"

    def save_field(self, row: Tenant, name: str, value: Decimal | None) -> None:
        users.set_budget_cap(row, value)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return super().get_search_results(request, queryset, search_term.strip().lstrip("@"))

    def details(self, request: HttpRequest, row: Tenant) -> dict[str, Any]:
        visible = (model for model in LINKED_LISTS if may_view(request, model))
        return {"lists": [(model._meta.verbose_name_plural, list_url(model, user=row.pk)) for model in visible]}

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(keys.replace_keys)
        return [path("<str:chat_id>/keys/", view, {"page": self}, name="user_keys"), *super().get_urls()]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add", Tenant)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return keys.add_user(request, self)

    def has_delete_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        """Erasing takes two steps, the first of which stops their publishing."""
        return obj is not None and not obj.is_active and may(request, "delete", Tenant)

    def delete_model(self, request: HttpRequest, obj: Tenant) -> None:
        erase(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would list every tweet, and refuse because no one may delete a draft by itself.
        doomed = [f"{user}, with their keys, accounts, tweets, drafts, media and spend" for user in objs]
        return doomed, {"users": len(doomed)}, set(), []
