"""Whose mentions are read, and what was found."""

from django.contrib import admin

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, moment, named, user
from contentbot.admin.site import site
from publishing.models import Inbox, Mention


@admin.register(Inbox, site=site)
class InboxPage(OwnedPage[Inbox]):
    list_display = (named("inbox"), user, column("since", "since", moment))
    list_select_related = ("chat", "connection")
    list_filter = ("since",)
    search_fields = ("connection__handle",)


@admin.register(Mention, site=site)
class MentionPage(OwnedPage[Mention]):
    """Its words are not shown, since one may be a private message."""

    hidden_fields = ("text", "extras")
    list_display = ("__str__", user, "author", column("received", "received_at", moment))
    list_filter = ("is_private", "received_at")
    search_fields = ("author", "url", "remote_id")
