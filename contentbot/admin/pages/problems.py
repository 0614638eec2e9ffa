"""What is wrong for each user, and whether they have been told."""

from django.contrib import admin
from django.db.models import Model, Q

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, excerpt, link, moment, named, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from contentbot.admin.troubles import to_fix
from contentbot.api.models import Webhook
from publishing.models import Delivery, Video
from tenants.billing.budget import WARNING
from tenants.models import Connection, Problem
from twitter.models import Source

# By a problem's kind, or by the work that has stalled.
_SUBJECTS: dict[str, type[Model]] = {
    "source": Source,
    "delay": Delivery,
    "draft": Delivery,
    "mentions": Connection,
    "video": Video,
    "webhook": Webhook,
}


@admin.register(Problem, site=site)
class ProblemPage(OwnedPage[Problem]):
    list_display = (
        named("problem"),
        user,
        column("message", "in_words", excerpt),
        column("since", "since", moment),
        column("told", "told_at", moment),
    )
    list_filter = (one_of("state", {"to fix": to_fix, "warning": Q(reason=WARNING)}), "kind", "reason", "since")
    search_fields = ("reason", "about", "message")
    fields = ("id", "chat", "kind", "concerns", "reason", "activity", "message", "position", "since", "told_at")

    def concerns(self, problem: Problem) -> str:
        model = _SUBJECTS.get(problem.reason if problem.kind == Problem.Kind.STALL else problem.kind)
        row = model._default_manager.filter(pk=problem.subject).first() if model else None
        return link(row or problem.chat)
