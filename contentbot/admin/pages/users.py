"""The bot's users, and what the operator can do to them."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import DELETION, LogEntry
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Value
from django.db.models.functions import Concat
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.html import format_html, format_html_join

from contentbot.admin import connecting, keys, searching, troubles, words
from contentbot.admin.actions import row_action
from contentbot.admin.base import Page
from contentbot.admin.columns import badge, column, excerpt, link, list_url, moment, page_url, yes_no
from contentbot.admin.filters import one_of
from contentbot.admin.permissions import may, may_view
from contentbot.admin.site import site
from contentbot.admin.stopped import require_working, still_stopped, why_stopped
from contentbot.cron.manual import run_now
from contentbot.cron.models import CycleRun
from publishing.models import Draft, Video
from publishing.schedule.pricing import held_back
from tenants import users
from tenants.billing.budget import REACHED, Allowance
from tenants.billing.money import dollars
from tenants.connections import Accounts
from tenants.erasing import erase
from tenants.errors import InvalidInput
from tenants.keys.credentials import saved_key_names
from tenants.models import Connection, Notice, Problem, Tenant
from tenants.models.tenant import is_working
from tenants.outbox import notify
from tenants.parsing.zones import find_zone
from tenants.problems import clear_problems
from tenants.teams.members import members_of
from twitter.models import Item, Source
from twitter.polling.shared_feeds import forget_unwatched
from twitter.watchlist.watching import resume_user, sources_of

# They run one after another while the browser waits.
MAX_CYCLES_AT_ONCE = 5
LINKED_LISTS = (Source, Item, Draft, Video, CycleRun, Problem, Notice)
_NOT_STOPPED = "If nothing arrives, use Run cycle now to see each step."
STATES: dict[str, Q | Callable[[], Q]] = {
    "working": lambda: is_working() & ~troubles.in_trouble(),
    "in trouble": lambda: is_working() & troubles.in_trouble(),
    "paused": Q(paused_at__isnull=False),
    "blocked": troubles.BLOCKED_USER,
    "disabled": Q(is_active=False),
}
_MOST_PROBLEMS_SHOWN = 10


@row_action("Run cycle now", done="Ran the cycle", applies=lambda user: user.is_working, most=MAX_CYCLES_AT_ONCE)
def run_cycle(user: Tenant) -> str:
    require_working(user)
    run = run_now(user.chat_id)
    steps = " · ".join(f"{words.plain(step['name'])}: {_outcome(step)}" for step in run.steps)
    report = format_html('{}. <a href="{}">See each step</a>', steps, page_url(CycleRun, run.pk))
    if not run.ok:
        raise InvalidInput(format_html("The cycle ran, but not every step worked. {} {}", run.errors, report))
    if not sources_of(user.chat_id).filter(is_paused=False).exists():
        return format_html("They watch nothing: use Add sources on their page. {}", report)
    return report


def _outcome(step: dict[str, Any]) -> object:
    return step["count"] if step["status"] == "ok" else step["status"]


@row_action("Pause", done="Paused", applies=lambda user: not user.paused_at)
@transaction.atomic
def pause(user: Tenant) -> None:
    if user.paused_at:
        raise InvalidInput("Already paused. They can undo a pause themselves; to keep them stopped, use Disable.")
    users.pause(user)
    notify(user.chat_id, "paused")


@row_action("Resume", done="Resumed", applies=lambda user: bool(user.paused_at))
def resume(user: Tenant) -> str:
    if not user.paused_at:
        raise InvalidInput(f"Not paused. {why_stopped(user) or _NOT_STOPPED}")
    return _lift(user, paused_at=None)


@row_action("Disable", done="Disabled", applies=lambda user: user.is_active)
@transaction.atomic
def disable(user: Tenant) -> None:
    if not user.is_active:
        raise InvalidInput("Already disabled. To erase them, use Delete on their page.")
    users.disable(user)
    notify(user.chat_id, "disabled")


@row_action("Enable", done="Enabled", applies=lambda user: not user.is_active)
def enable(user: Tenant) -> str:
    if user.is_active:
        raise InvalidInput(f"Not disabled. {why_stopped(user) or _NOT_STOPPED}")
    return _lift(user, is_active=True)


@transaction.atomic
def _lift(user: Tenant, **lifted: object) -> str:
    resume_user(user, **lifted)
    if user.is_working:
        notify(user.chat_id, "resumed")
    return still_stopped(user)


class UserForm(forms.ModelForm[Tenant]):
    class Meta:
        labels: ClassVar = {"timezone": "Time zone", "budget_cap": "Cap on your X app"}
        help_texts: ClassVar = {
            "timezone": "Such as Europe/Lisbon, or a city. They are told of a change.",
            "budget": "Dollars a month, on whichever keys. They are told of a change, and can change it themselves.",
            "budget_cap": "Dollars a month that they may spend on your X app. Blank: the default cap.",
        }

    def clean_timezone(self) -> str:
        typed = self.cleaned_data["timezone"]
        try:
            return find_zone(typed) if "timezone" in self.changed_data else typed
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None

    def clean_budget(self) -> Decimal:
        if self.cleaned_data["budget"] > users.MAX_BUDGET:
            raise forms.ValidationError(f"A budget is a number of dollars up to {users.MAX_BUDGET}.")
        return self.cleaned_data["budget"]


@admin.register(Tenant, site=site)
class UserPage(Page[Tenant]):
    change_form_template = "admin/contentbot/user.html"
    form = UserForm
    list_display = (
        "__str__",
        column("name", "name", excerpt),
        "state",
        column("last cycle", "last_cycle_at", moment),
        column("monthly limit", "monthly_limit", dollars),
        column("on your X app", "on_operator_app", yes_no),
        column("joined", "joined_at", moment),
    )
    list_filter = (one_of("state", STATES), "on_operator_app", "joined_at")
    search_fields = ("name", "handle")
    search_help_text = "A chat id, a name, or a handle or profile link on any network."
    id_fields = ("chat_id",)
    ordering = ("-joined_at",)
    actions = (run_cycle, pause, resume, disable, enable)
    editable_fields = ("name", "timezone", "budget", "budget_cap")
    fieldsets = (
        (None, {"fields": ("chat_id", "name", "state", "timezone", "joined_at", "last_cycle_at", "setup_left")}),
        ("Money", {"fields": ("budget", "budget_cap", "on_operator_app")}),
        (
            "Connections",
            {
                "fields": (
                    "reads_x_as",
                    "model_choice",
                    "model_name",
                    "saved_keys",
                    "publishes_to",
                )
            },
        ),
        (
            "Their own settings",
            {
                "classes": ("collapse",),
                "fields": (
                    "interests",
                    "language",
                    "page_size",
                    ("quiet_from", "quiet_until"),
                    "digest_times",
                    "slots",
                    "native_quotes",
                    "wants_summary",
                    "pays_for_numbers",
                ),
            },
        ),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tenant]:
        gravest = troubles.standing_problems().filter(chat=OuterRef("pk"))
        in_brief = gravest.values(brief=Concat("kind", Value(":"), "reason"))[:1]
        return super().get_queryset(request).annotate(problem=in_brief)

    def get_fieldsets(self, request: HttpRequest, obj: Tenant | None = None) -> Any:
        if obj and obj.is_team:
            return [*self.fieldsets, ("Team", {"fields": ("members", "group_id", "allows_self_approval")})]
        if obj and obj.on_operator_app:
            return self.fieldsets
        return [(title, {"fields": ("budget",)} if title == "Money" else shown) for title, shown in self.fieldsets]

    def matching(self, word: str) -> Q:
        accounts = Connection.unscoped.filter(searching.contains(Connection, "handle", word.lstrip("@") or word))
        if word.isdigit():
            accounts |= Connection.unscoped.filter(is_reader=True, remote_id=word)
        return super().matching(word) | Q(pk__in=accounts.values("chat"))

    def state(self, user: Any) -> str:
        stops = {"disabled": not user.is_active, "blocked": user.blocked_at, "paused": user.paused_at}
        if stop := next((state for state, applies in stops.items() if applies), None):
            return badge(stop)
        if user.problem:
            return format_html("{} {}", badge("in_trouble"), excerpt(words.problem(*user.problem.split(":", 1))))
        return badge("working")

    @admin.display(description="reads X as")
    def reads_x_as(self, user: Tenant) -> str:
        return link(user.x_reader) if user.x_reader else "Nobody"

    def publishes_to(self, user: Tenant) -> str:
        return format_html_join(", ", "{}", ((link(each),) for each in Accounts(user).connected)) or "Nowhere"

    def members(self, team: Tenant) -> str:
        return format_html_join(", ", "{} ({})", ((link(each), each.role) for each in members_of(team.chat_id)))

    def saved_keys(self, user: Tenant) -> str:
        return ", ".join(sorted(saved_key_names(user.chat_id))) or "None"

    def save_model(self, request: HttpRequest, obj: Tenant, form: forms.ModelForm[Tenant], change: bool) -> None:
        super().save_model(request, obj, form, change)
        user = users.find_user(obj.pk)
        if not Allowance(user, held_back=held_back(user.chat_id)).is_spent:
            clear_problems(user.chat_id, activity=REACHED)
        if {"budget", "budget_cap"} & set(form.changed_data) and user.operators_cap not in (None, user.budget):
            messages.info(request, f"The lower of the budget and the cap applies: {dollars(user.monthly_limit)}.")

    def save_field(self, row: Tenant, name: str, value: Any) -> None:
        match name:
            case "budget":
                users.set_budget(row, f"{abs(value):.2f}")
            case "budget_cap":
                users.set_budget_cap(row, value)
            case _:
                row.change(**{name: value})
        if name in ("budget", "budget_cap", "timezone") and row.is_active:
            notify(row.chat_id, "operator_changed", setting=name)

    def details(self, request: HttpRequest, row: Tenant) -> dict[str, Any]:
        visible = [model for model in LINKED_LISTS if may_view(request, model)]
        problems = troubles.standing_problems().filter(chat=row)[:_MOST_PROBLEMS_SHOWN] if Problem in visible else []
        runs = CycleRun.objects.for_chat(row.pk).order_by("started_at", "pk")
        return {
            "lists": [(model._meta.verbose_name_plural, list_url(model, user=row.pk)) for model in visible],
            "stopped": why_stopped(row),
            "troubles": [(problem, problem.in_words) for problem in problems],
            "run": runs.last() if CycleRun in visible else None,
        }

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(keys.replace_keys)
        connect = self.admin_site.admin_view(connecting.connect)
        return [
            path("<str:chat_id>/keys/", view, {"page": self}, name="user_keys"),
            path("<str:chat_id>/connect/<str:network>/", connect, {"page": self}, name="user_connect"),
            *super().get_urls(),
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add", Tenant)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return keys.add_user(request, self)

    def has_delete_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        """Erasing takes two steps, the first of which stops their publishing."""
        return obj is not None and not obj.is_active and may(request, "delete", Tenant)

    def delete_model(self, request: HttpRequest, obj: Tenant) -> None:
        erase(obj)
        forget_unwatched()
        # Django's own entry named them, and has gone with their others.
        LogEntry.objects.create(user_id=str(request.user.pk), action_flag=DELETION, object_repr="An erased user")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would list every item, and refuse because no one may delete a draft by itself.
        doomed = [f"{user}, with their keys, accounts, sources, items, drafts, media and spend" for user in objs]
        return doomed, {"users": len(doomed)}, set(), []
