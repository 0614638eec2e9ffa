"""Forgetting old messages, questions and previews."""

from datetime import datetime, timedelta

from django.utils import timezone

from contentbot.bot.models import Conversation, ImportPreview, Update, UserMessage
from publishing.models import Draft
from tenants.purging import delete_in_batches

# Telegram redelivers an update for a day at most.
KEEP_UPDATE_IDS = timedelta(days=2)


def purge(expired: datetime) -> None:
    unfinished = Draft.unscoped.exclude(status__in=Draft.FINISHED)
    delete_in_batches(
        ImportPreview.unscoped.filter(created_at__lt=expired),
        Conversation.unscoped.filter(expires_at__lt=expired),
        UserMessage.unscoped.filter(received_at__lt=expired).exclude(draft_id__in=unfinished.values("pk")),
        Update.objects.filter(sealed="", received_at__lt=timezone.now() - KEEP_UPDATE_IDS),
    )
