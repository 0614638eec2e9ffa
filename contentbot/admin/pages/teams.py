"""Who is in each team, and what waits for their approval. Roles are set in the group, or with `add_team`."""

from django.contrib import admin

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, excerpt, moment, named, user
from contentbot.admin.site import site
from publishing.models import Review
from tenants.models import Member, TeamLink


@admin.register(Member, site=site)
class MemberPage(OwnedPage[Member]):
    list_display = (named("member"), "role", user, "user_id", column("joined", "joined_at", moment))
    list_filter = ("role",)
    search_fields = ("name",)
    id_fields = ("pk", "chat_id", "user_id")


@admin.register(Review, site=site)
class ReviewPage(OwnedPage[Review]):
    list_display = (
        "__str__",
        "state",
        user,
        "reviewer",
        column("asked", "asked_at", moment),
        column("note", "note", excerpt),
    )
    list_select_related = ("chat", "reviewer")
    list_filter = ("state", "asked_at")
    search_fields = ("note",)
    id_fields = ("pk", "chat_id", "draft_id")


@admin.register(TeamLink, site=site)
class TeamLinkPage(OwnedPage[TeamLink]):
    list_display = ("__str__", user, "is_invited", column("made", "created_at", moment))
    list_filter = ("is_invited",)
    search_fields = ("chat__name",)
    hidden_fields = ("digest",)
