"""Lists of drafts, of what is published, and of the bin."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from contentbot.web.door import Visit, page
from contentbot.web.pages import show
from publishing.delivery.states import drafts_with
from publishing.drafts.deleting import deleted_drafts
from publishing.models import Draft
from publishing.results.published import published_posts

PAGE_SIZE = 25


@require_safe
@page
def listing(request: Visit) -> HttpResponse:
    view, words = request.GET.get("view", ""), request.GET.get("q", "")
    if view == "published":
        drafts = published_posts(request.chat_id, search=words).prefetch_related(None)
    elif view == "bin":
        drafts = deleted_drafts(request.chat_id)
    else:
        view, drafts = "", drafts_with(request.chat_id, Draft.Status.DRAFT, Draft.Status.HELD).order_by("-pk")
    rows = drafts.prefetch_related("parts", "deliveries__connection", "author")
    shown = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
    return show(request, "drafts", "write", {"view": view, "q": words, "kept": {"view": view}, "page": shown})
