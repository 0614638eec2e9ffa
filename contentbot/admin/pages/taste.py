"""What each user likes and how they write. These are theirs to change, in the bot."""

from django.contrib import admin

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, excerpt, moment, user
from contentbot.admin.site import site
from publishing.models import Correction, Voice
from twitter.models import Feedback, Taste


def _lines(lines: list[str]) -> str:
    return excerpt("; ".join(lines))


@admin.register(Feedback, site=site)
class FeedbackPage(OwnedPage[Feedback]):
    list_display = (column("post", "excerpt", excerpt), "author", "liked", user, column("given", "given_at", moment))
    list_filter = ("liked", "is_learned", "given_at")
    search_fields = ("author", "excerpt")


@admin.register(Taste, site=site)
class TastePage(OwnedPage[Taste]):
    list_display = ("__str__", user, column("preferences", "preferences", _lines))
    search_fields = ("own_preferences", "learned_preferences")


@admin.register(Voice, site=site)
class VoicePage(OwnedPage[Voice]):
    list_display = ("__str__", user, column("profile", "profile", excerpt), column("banned", "banned_phrases", _lines))
    search_fields = ("profile", "about", "banned_phrases")


@admin.register(Correction, site=site)
class CorrectionPage(OwnedPage[Correction]):
    list_display = ("__str__", user, column("before", "before", excerpt), column("after", "after", excerpt))
    search_fields = ("before", "after")
