"""The front page. Each panel appears only for those who may view its rows."""

from typing import Any

from django.http import HttpRequest

from contentbot.admin import charts
from contentbot.admin.permissions import may_view
from contentbot.admin.troubles import troubles
from contentbot.cron.models import CycleRun
from contentbot.ops import health
from publishing.models import Draft
from tenants.models import Charge
from twitter.models import Item

LAST_CYCLES = 8


def overview(request: HttpRequest) -> dict[str, Any]:
    drawings = (
        (Item, charts.posts_read),
        (Item, charts.scores),
        (Draft, charts.posts_published),
        (Charge, lambda: charts.spend(Charge.unscoped.all(), charts.recent_days())),
    )
    cycles = CycleRun.unscoped.select_related("chat").order_by("-started_at")[:LAST_CYCLES]
    return {
        "health": health.check(),
        "troubles": troubles(request),
        "cycles": list(cycles) if may_view(request, CycleRun) else None,
        "charts": [draw() for model, draw in drawings if may_view(request, model)],
    }
