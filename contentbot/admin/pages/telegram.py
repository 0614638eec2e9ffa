"""That messages came and went, and when. What they said is never shown: it may be a key."""

from django.contrib import admin
from django.db.models import Q

from contentbot.admin.base import OwnedPage, Page
from contentbot.admin.columns import column, excerpt, moment, named, status, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from contentbot.bot.models import Conversation, ImportPreview, Update, UserMessage
from contentbot.jobs.models import Job
from tenants.models import Notice


@admin.register(Notice, site=site)
class NoticePage(OwnedPage[Notice]):
    list_display = (
        named("message"),
        status,
        user,
        column("created", "created_at", moment),
        "tries",
        column("error", "error", excerpt),
    )
    list_filter = ("status", "is_answer", "created_at")
    search_fields = ("kind", "error")
    hidden_fields = ("data", "sealed", "progress")


@admin.register(Update, site=site)
class UpdatePage(Page[Update]):
    list_display = ("update_id", "chat_id", column("received", "received_at", moment))
    list_filter = (one_of("state", {"waiting": ~Q(sealed=""), "handled": Q(sealed="")}), "received_at")
    search_fields = ("chat_id",)
    search_help_text = "An update id or a chat id."
    id_fields = ("update_id", "chat_id")
    hidden_fields = ("sealed",)


@admin.register(Conversation, site=site)
class ConversationPage(OwnedPage[Conversation]):
    list_display = ("question", user, column("expires", "expires_at", moment))
    list_filter = ("question",)
    search_fields = ("question",)
    hidden_fields = ("sealed",)


@admin.register(Job, site=site)
class JobPage(OwnedPage[Job]):
    list_display = ("name", user, column("queued", "queued_at", moment), column("started", "started_at", moment))
    list_filter = ("name",)
    search_fields = ("name",)
    hidden_fields = ("sealed",)


@admin.register(UserMessage, site=site)
class UserMessagePage(OwnedPage[UserMessage]):
    list_display = ("message_id", user, "draft_id", column("received", "received_at", moment))
    list_filter = ("received_at",)
    search_fields = ("album",)
    hidden_fields = ("sealed",)


@admin.register(ImportPreview, site=site)
class ImportPreviewPage(OwnedPage[ImportPreview]):
    list_display = ("__str__", user, "scheduled", column("shown", "created_at", moment))
    list_filter = ("created_at",)
    search_fields = ("fingerprint",)
    hidden_fields = ("file_id", "receipt")
