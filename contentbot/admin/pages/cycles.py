"""The machinery: cycles, workers, the queue's failures, and the rows through which processes take turns."""

from django.contrib import admin
from django.db.models import Q
from django.db.models.functions import Now
from django_q.models import Failure

from contentbot.admin import words
from contentbot.admin.base import OwnedPage, Page
from contentbot.admin.columns import badge, column, excerpt, moment, named, user
from contentbot.admin.filters import one_of, up_to_day
from contentbot.admin.site import site
from contentbot.admin.troubles import failing_cycle
from contentbot.cron.models import Alert, CycleRun, Heartbeat
from tenants.models import Lease, Throttle


@admin.register(CycleRun, site=site)
class CyclePage(OwnedPage[CycleRun]):
    change_form_template = "admin/contentbot/cycle.html"
    list_display = (
        column("started", "started_at", moment),
        user,
        column("result", "ok", lambda ok: badge("ok" if ok else "failed")),
        column("took", "seconds", "{:.2f} s".format),
        "work",
        "failures",
    )
    list_filter = (one_of("state", {"still failing": failing_cycle}), "ok", "started_at", up_to_day("started_at"))
    search_fields = ("steps",)
    ordering = ("-started_at",)
    fields = ("chat", "started_at", "ok")

    def work(self, run: CycleRun) -> str:
        return excerpt(", ".join(f"{words.plain(step['name'])} {step['count']}" for step in run.steps if step["count"]))

    @admin.display(description="errors")
    def failures(self, run: CycleRun) -> str:
        return excerpt(words.errors(run))


@admin.register(Heartbeat, site=site)
class HeartbeatPage(Page[Heartbeat]):
    list_display = ("part", "process", column("last beat", "beat_at", moment))
    list_filter = ("part",)
    search_fields = ("process",)
    ordering = ("-beat_at",)


@admin.register(Alert, site=site)
class AlertPage(Page[Alert]):
    list_display = (named("alert"), column("seen", "seen_at", moment), "is_told")
    list_filter = ("is_told",)
    search_fields = ("kind",)


@admin.register(Failure, site=site)
class FailedTaskPage(Page[Failure]):
    """A crash's text may quote anything, so only the log has it. The task's name finds it there."""

    list_display = ("name", "func", "cluster", column("stopped", "stopped", moment))
    list_filter = ("cluster", "stopped")
    search_fields = ("name", "func")
    search_help_text = "The error is in the log, under the task's name."
    ordering = ("-stopped",)
    hidden_fields = ("result", "kwargs")
    fields = ("name", "func", "chat_ids", "cluster", "started", "stopped")

    def chat_ids(self, task: Failure) -> str:
        return ", ".join(str(value) for value in task.args or () if isinstance(value, int))


@admin.register(Lease, site=site)
class LeasePage(Page[Lease]):
    list_display = ("name", column("expires", "expires_at", moment))
    list_filter = (one_of("state", {"held": Q(expires_at__gt=Now()), "free": Q(expires_at__lte=Now())}),)
    search_fields = ("name",)
    ordering = ("-expires_at",)


@admin.register(Throttle, site=site)
class ThrottlePage(Page[Throttle]):
    list_display = ("key", "used", column("until", "until", moment))
    list_filter = (one_of("state", {"running": Q(until__gt=Now()), "over": Q(until__lte=Now())}),)
    search_fields = ("key",)
    ordering = ("-until",)
