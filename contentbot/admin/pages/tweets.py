"""What watched accounts posted, and the digests that announced it."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from contentbot.admin import searching
from contentbot.admin.actions import row_action
from contentbot.admin.base import SEARCH_DEPTH, OwnedPage
from contentbot.admin.columns import column, excerpt, link, moment, on_x, status, user
from contentbot.admin.filters import AccountFilter, one_of, owned_by, up_to_day
from contentbot.admin.site import site
from contentbot.admin.stopped import require_working
from tenants.errors import InvalidInput
from tenants.model_choice import has_model
from twitter import scoring
from twitter.digests import BEST_FIRST
from twitter.handles import find_post_link
from twitter.models import Digest, Tweet
from twitter.models.tweets import IS_EDITED

SCORES = {str(score): Q(score=score) for score in range(10, 0, -1)} | {"none": Q(score=None)}


@row_action(
    "Score again",
    done="Will be scored again in the next cycle",
    applies=lambda tweet: tweet.scored_at and not tweet.is_purged and tweet.status != Tweet.Status.PENDING,
)
def rescore(tweet: Tweet) -> None:
    require_working(tweet.chat)
    if not has_model(tweet.chat):
        raise InvalidInput("Its user has no model to score it. Use Set keys on their page.")
    if tweet.account.is_paused:
        raise InvalidInput("Its source is paused or removed, so it would be dropped. Resume the source first.")
    if tweet.status == Tweet.Status.PENDING:
        raise InvalidInput("It is already waiting to be scored. Use Run cycle now on its user’s page.")
    if not scoring.rescore(Tweet.objects.for_chat(tweet.chat_id).filter(pk=tweet.pk)):
        raise InvalidInput(
            "Only a scored post that still has its text can be scored again. In a thread, that is the first."
        )


@admin.register(Tweet, site=site)
class TweetPage(OwnedPage[Tweet]):
    change_form_template = "admin/contentbot/tweet.html"
    list_display = (
        "post",
        "score",
        status,
        column("account", "account", link),
        user,
        column("posted", "posted_at", moment),
        on_x,
    )
    list_select_related = ("chat", "account")
    list_filter = (AccountFilter, "status", one_of("score", SCORES), "posted_at", up_to_day("posted_at"))
    search_fields = ("title", "text", "link", "reason")
    search_help_text = (
        f"A link to a post, its id, a user, an @handle, or words. Words are looked for in the newest {SEARCH_DEPTH:,} "
        "that pass the filters."
    )
    id_fields = ("x_id", "chat_id")
    ordering = ("-posted_at",)
    actions = (rescore,)
    fieldsets = (
        (None, {"fields": ("chat", "account", "status", "score", "reason", "story", "same_story_as", "digest")}),
        (
            "Times and ids",
            {
                "classes": ("collapse",),
                "fields": ("fetched_at", "scored_at", "announced_at", "x_id", "first_id", "conversation_id"),
            },
        ),
    )

    def post(self, tweet: Tweet) -> str:
        return excerpt(tweet.title or tweet.text) or ("(text purged)" if tweet.is_purged else "(no text)")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Tweet], search_term: str
    ) -> tuple[QuerySet[Tweet], bool]:
        term = search_term.strip()
        if post := find_post_link(term):
            return queryset.filter(Q(x_id=post.id) | Q(IS_EDITED, first_id=post.id)), False
        if term.startswith("@") and " " not in term and len(term) <= searching.MAX_CHARACTERS:
            return queryset.filter(AccountFilter.condition(term) | owned_by(term)), False
        return super().get_search_results(request, queryset, term)

    def details(self, request: HttpRequest, row: Tweet) -> dict[str, Any]:
        head_id = row.head_id or row.pk
        thread = Tweet.objects.for_chat(row.chat_id).filter(Q(pk=head_id) | Q(head_id=head_id))
        in_order = thread.order_by("first_id" if row.x_id else "pk")
        return {"title": f"Post by {row.account}", "thread": in_order.select_related("account")}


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
        items = Tweet.objects.for_chat(row.chat_id).filter(digest=row)
        return {"items": items.select_related("account").order_by(*BEST_FIRST)}
