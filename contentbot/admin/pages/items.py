"""What sources posted, and the digests that announced it."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from contentbot.admin import searching
from contentbot.admin.actions import row_action
from contentbot.admin.base import SEARCH_DEPTH, OwnedPage
from contentbot.admin.columns import column, excerpt, link, moment, on_x, status, user
from contentbot.admin.filters import SourceFilter, one_of, owned_by, up_to_day
from contentbot.admin.site import site
from contentbot.admin.stopped import require_working
from tenants.errors import InvalidInput
from twitter.digests.gathering import BEST_FIRST
from twitter.models import Digest, Item, Tweet
from twitter.ranking import scoring
from twitter.sources.x.handles import find_post_link

SCORES = {str(score): Q(score=score) for score in range(10, 0, -1)} | {"none": Q(score=None)}


@row_action(
    "Score again",
    done="Will be scored again in the next cycle",
    applies=lambda item: item.scored_at and not item.is_purged and item.status != Item.Status.PENDING,
)
def rescore(item: Item) -> None:
    require_working(item.chat)
    if item.source.is_paused:
        raise InvalidInput("Its source is paused or removed, so it would be dropped. Resume the source first.")
    if item.status == Item.Status.PENDING:
        raise InvalidInput("It is already waiting to be scored. Use Run cycle now on its user’s page.")
    if not scoring.rescore(Item.objects.for_chat(item.chat_id).filter(pk=item.pk)):
        raise InvalidInput(
            "Only a scored post that still has its text can be scored again. In a thread, that is the first."
        )


@admin.register(Item, Tweet, site=site)
class ItemPage(OwnedPage[Item]):
    change_form_template = "admin/contentbot/item.html"
    list_display = (
        "post",
        "score",
        status,
        column("source", "source", link),
        user,
        column("posted", "posted_at", moment),
        on_x,
    )
    list_select_related = ("chat", "source")
    list_filter = (SourceFilter, "status", one_of("score", SCORES), "posted_at", up_to_day("posted_at"))
    search_fields = ("title", "text", "link", "reason")
    search_help_text = (
        f"A link to a post, its id, a user, an @handle, or words. Words are looked for in the newest {SEARCH_DEPTH:,} "
        "that pass the filters."
    )
    id_fields = ("version", "chat_id")
    ordering = ("-posted_at",)
    actions = (rescore,)
    fieldsets = (
        (
            None,
            {
                "fields": (
                    "chat",
                    "source",
                    "status",
                    "score",
                    "relevance",
                    "reason",
                    "story",
                    "same_story_as",
                    "digest",
                )
            },
        ),
        ("Reading", {"classes": ("collapse",), "fields": ("phrase", "saved_at", "summary", "page_error")}),
        (
            "Times and ids",
            {
                "classes": ("collapse",),
                "fields": ("fetched_at", "scored_at", "announced_at", "key", "article", "version", "conversation"),
            },
        ),
    )

    def post(self, item: Item) -> str:
        return excerpt(item.title or item.text) or ("(text purged)" if item.is_purged else "(no text)")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Item], search_term: str
    ) -> tuple[QuerySet[Item], bool]:
        term = search_term.strip()
        if post := find_post_link(term):
            return queryset.filter(Q(version=str(post.id)) | Q(article=str(post.id))), False
        if term.startswith("@") and " " not in term and len(term) <= searching.MAX_CHARACTERS:
            return queryset.filter(SourceFilter.condition(term) | owned_by(term)), False
        return super().get_search_results(request, queryset, term)

    def details(self, request: HttpRequest, row: Item) -> dict[str, Any]:
        return {"title": f"Post by {row.source}", "thread": (row.head or row).thread}


@admin.register(Digest, site=site)
class DigestPage(OwnedPage[Digest]):
    change_form_template = "admin/contentbot/digest.html"
    list_display = ("__str__", user, "delivery")
    list_select_related = ("chat", "notice")
    list_filter = ("created_at",)
    search_fields = ("chat__name", "chat__handle")

    def delivery(self, digest: Digest) -> str:
        return status(digest.notice) if digest.notice else ""

    def details(self, request: HttpRequest, row: Digest) -> dict[str, Any]:
        items = Item.objects.for_chat(row.chat_id).filter(digest=row)
        return {"items": items.select_related("source").order_by(*BEST_FIRST)}
