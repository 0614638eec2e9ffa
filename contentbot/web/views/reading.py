"""The stream, and one item of it."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe
from pydantic import TypeAdapter, ValidationError

from contentbot.web import jobs, work
from contentbot.web.door import Visit, came_from, go, is_htmx, page, whole_number
from contentbot.web.pages import show
from contentbot.web.turns import Turns
from contentbot.web.views.files import picture_url
from publishing.delivery.states import standing_drafts
from publishing.drafts.edit import live_draft_about
from tenants.errors import InvalidInput
from tenants.llm.model_choice import has_model
from twitter.articles.reading import has_article
from twitter.digests import saving, searching
from twitter.digests.explaining import near_misses
from twitter.digests.stream import Place, stretch_of
from twitter.models import Feedback, Folder, Item
from twitter.ranking import taste
from twitter.watchlist.watching import sources_of

PAGE_SIZE = 20
_searching = Turns(in_all=3, each=1)


@require_safe
@page
def stream(request: Visit) -> HttpResponse:
    chat_id, view, words = request.chat_id, request.GET.get("view", ""), request.GET.get("q", "").strip()
    folders = Folder.objects.for_chat(chat_id).order_by("name")
    values: dict[str, Any] = {"view": view, "q": words, "folders": folders, "has_sources": sources_of(chat_id).exists}
    if words or view in ("saved", "missed"):
        values["page"] = shown = Paginator(_listed(request, view, words), PAGE_SIZE).get_page(request.GET.get("page"))
        return show(request, "read", "read", values | {"rows": _rows(chat_id, dict.fromkeys(shown, ()))})
    only = None
    if "folder" in request.GET:
        values["folder"] = folders.get(pk=whole_number(request.GET["folder"]))
        only = Q(source__folder=values["folder"])
    elif "source" in request.GET:
        values["source"] = sources_of(chat_id).get(pk=whole_number(request.GET["source"]))
        only = Q(source=values["source"])
    stories, last = stretch_of(request.tenant, size=PAGE_SIZE, after=_place(request.GET.get("after")), only=only)
    values |= {"rows": _rows(chat_id, stories), "after": last and "_".join(map(str, last)), "is_stream": True}
    return show(request, "read", "read", values)


@page
def item(request: Visit, item_id: int) -> HttpResponse:
    found = Item.objects.for_chat(request.chat_id).select_related("source").get(pk=item_id)
    if request.method == "POST":
        return _act(request, found, request.POST.get("do", ""))
    (row,) = _rows(request.chat_id, {found: list(found.echoes.select_related("source").defer("page_text"))})
    home, before = reverse("web:read"), came_from(request)
    values = {
        "back": before if before.partition("?")[0] == home else home,
        "row": row,
        "item": found,
        "extras": found.whole_extras,
        "picture": found.page_picture and picture_url(request.chat_id, found.page_picture),
        "can_fetch": has_article(found) and not found.page_text and not found.is_purged,
        "can_summarise": not (found.summary or found.is_purged or found.is_post) and has_model(request.tenant),
    }
    return show(request, "item", "read", values)


def _listed(request: Visit, view: str, words: str) -> Any:
    if not words:
        return (saving.saved_items if view == "saved" else near_misses)(request.chat_id).defer("page_text")
    with _searching.take(request.chat_id):
        return searching.search(request.tenant, words)


def _act(request: Visit, found: Item, verb: str) -> HttpResponse:
    match verb:
        case "like" | "dislike":
            taste.rate(found, liked=verb == "like")
        case "unrate":
            taste.withdraw(found, how=Feedback.Kind.RATED)
        case "save" | "unsave":
            (saving.save if verb == "save" else saving.unsave)(found)
        case "draft" if draft := live_draft_about(request.chat_id, found.article):
            return go(request, reverse("web:draft", args=[draft.pk]))
        case "draft" | "fetch" | "summarise":
            slow = {"draft": work.draft_from_item, "fetch": work.read_article, "summarise": work.summarise}[verb]
            return jobs.wait_for(request, slow, item_id=found.pk)
    if is_htmx(request):
        return show(request, "parts/item_actions", "read", {"row": _rows(request.chat_id, {found: []})[0]})
    return go(request, f"{came_from(request)}#item-{found.pk}")


def _rows(chat_id: int, stories: Mapping[Item, Sequence[Item]]) -> list[dict[str, Any]]:
    """Add what the user has done with each, which goes by its article."""
    articles = [each.article for each in stories]
    rated = Feedback.objects.for_chat(chat_id).filter(article__in=articles, kind=Feedback.Kind.RATED)
    liked = dict(rated.values_list("article", "liked"))
    saved = set(saving.saved_items(chat_id).filter(article__in=articles).values_list("article", flat=True))
    drafted = set(standing_drafts(chat_id).filter(source_article__in=articles).values_list("source_article", flat=True))
    return [
        {
            "item": each,
            "echoes": echoes,
            "day": timezone.localdate(each.posted_at),
            "liked": liked.get(each.article),
            "is_saved": each.article in saved,
            "is_drafted": each.article in drafted,
        }
        for each, echoes in stories.items()
    ]


def _place(text: str | None) -> Place | None:
    try:
        place = TypeAdapter(Place).validate_python(text.split("_")) if text else None
    except ValidationError:
        raise InvalidInput("That is not a place in the stream.") from None
    return place and place._replace(day=max(2, min(place.day, 10**6)))
