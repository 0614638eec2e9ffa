"""How the user's posts have done."""

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from contentbot.web.door import Visit, page
from contentbot.web.pages import show
from publishing.models import Draft
from publishing.results import stats

_MOST_ROWS = 5
# In the chart's own pixels, leaving room for a number over the tallest bar.
_CHART_HEIGHT, _TALLEST = 144, 120


@require_safe
@page
def results(request: Visit) -> HttpResponse:
    found = stats.stats_of(request.tenant)
    most, best = max(week.reactions for week in found.weeks) or 1, found.best_posts[:_MOST_ROWS]
    heights = [max(1, round(week.reactions / most * _TALLEST)) for week in found.weeks]
    drafts = (
        Draft.objects.for_chat(request.chat_id)
        .prefetch_related("parts", "deliveries")
        .in_bulk([each.key for each in best])
    )
    reactions = sum(week.reactions for week in found.weeks)
    values = {
        "stats": found,
        "weeks": stats.WEEKS,
        "reactions": reactions,
        "average": reactions / (found.posts or 1),
        "bars": [(week, _CHART_HEIGHT - height, height) for week, height in zip(found.weeks, heights, strict=True)],
        "best": [(drafts[each.key], each.reactions) for each in best if each.key in drafts],
        "accounts": found.accounts if len(found.accounts) > 1 else [],
        "sources": found.sources[:_MOST_ROWS] if any(each.key for each in found.sources) else [],
    }
    return show(request, "results", "results", values)
