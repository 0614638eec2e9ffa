"""What each user likes and how they write. These are theirs to change, in the bot."""

from django.contrib import admin

from contentbot.admin.base import OwnedPage, Page
from contentbot.admin.columns import column, excerpt, moment, user
from contentbot.admin.site import site
from publishing.models import Correction, Voice
from twitter.models import Embedding, Feedback, PublicEmbedding, Taste, WordRule


def _lines(lines: list[str]) -> str:
    return excerpt("; ".join(lines))


@admin.register(Feedback, site=site)
class FeedbackPage(OwnedPage[Feedback]):
    list_display = (column("post", "excerpt", excerpt), "author", "liked", user, column("given", "given_at", moment))
    list_filter = ("liked", "kind", "is_learned", "given_at")
    search_fields = ("author", "excerpt")


@admin.register(Taste, site=site)
class TastePage(OwnedPage[Taste]):
    list_display = ("__str__", user, column("preferences", "preferences", _lines))
    search_fields = ("own_preferences", "learned_preferences")


@admin.register(Embedding, site=site)
class EmbeddingPage(OwnedPage[Embedding]):
    list_display = ("__str__", user, column("made", "made_at", moment))
    list_filter = ("made_at",)
    search_fields = ("key",)
    fields = ("chat", "key", "made_at")


@admin.register(PublicEmbedding, site=site)
class PublicEmbeddingPage(Page[PublicEmbedding]):
    list_display = ("__str__", column("made", "made_at", moment))
    list_filter = ("made_at",)
    search_fields = ("key",)
    fields = ("key", "made_at")


@admin.register(WordRule, site=site)
class WordRulePage(OwnedPage[WordRule]):
    list_display = ("phrase", "kind", "folder", user)
    list_select_related = ("chat", "folder")
    list_filter = ("kind",)
    search_fields = ("phrase",)


@admin.register(Voice, site=site)
class VoicePage(OwnedPage[Voice]):
    list_display = ("__str__", user, column("profile", "profile", excerpt), column("banned", "banned_phrases", _lines))
    search_fields = ("profile", "about", "banned_phrases")


@admin.register(Correction, site=site)
class CorrectionPage(OwnedPage[Correction]):
    list_display = ("__str__", user, column("before", "before", excerpt), column("after", "after", excerpt))
    search_fields = ("before", "after")
