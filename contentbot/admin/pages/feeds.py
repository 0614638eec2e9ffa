"""What is fetched once for all its watchers, and the previews that users have been shown."""

from django.contrib import admin
from django.db.models import Q

from contentbot.admin.base import OwnedPage, Page
from contentbot.admin.columns import column, excerpt, link, moment, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from twitter.models import Offer, PublicEntry, PublicFeed, PublicPage


@admin.register(PublicFeed, site=site)
class PublicFeedPage(Page[PublicFeed]):
    list_display = (
        "__str__",
        column("checked", "checked_at", moment),
        column("not before", "next_check_at", moment),
        "failures",
        column("error", "error", excerpt),
    )
    list_filter = (one_of("state", {"working": Q(failures=0), "failing": Q(failures__gt=0)}),)
    search_fields = ("error",)
    # With the hash of an address, a guess at its key could be checked.
    hidden_fields = ("key", "cursor", "sealed")


@admin.register(PublicEntry, site=site)
class PublicEntryPage(Page[PublicEntry]):
    list_display = ("__str__", column("feed", "feed", link), column("found", "found_at", moment))
    list_select_related = ("feed",)
    list_filter = ("found_at",)
    search_fields = ("content",)


@admin.register(PublicPage, site=site)
class PublicPagePage(Page[PublicPage]):
    list_display = (
        "__str__",
        column("text", "text", excerpt),
        column("error", "error", excerpt),
        column("tried", "tried_at", moment),
    )
    list_filter = ("tried_at",)
    search_fields = ("text", "error")


@admin.register(Offer, site=site)
class OfferPage(OwnedPage[Offer]):
    list_display = ("__str__", user, "kind", column("title", "title", excerpt), column("taken", "accepted_at", moment))
    list_filter = ("kind",)
    hidden_fields = ("sealed",)
    search_fields = ("title",)
