"""Forgetting old messages, questions and previews."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from contentbot.bot.chat import QUESTION_LASTS
from contentbot.bot.models import Conversation, ImportPreview, Update, UserMessage
from publishing.models import Delivery, Draft, with_status
from tenants.keys.encryption import CannotDecrypt
from tenants.models import Notice
from tenants.purging import delete_in_batches

# Telegram redelivers an update for a day at most.
KEEP_UPDATE_IDS = timedelta(days=2)


def purge(expired: datetime) -> None:
    _forget_partial_keys()
    unfinished = Draft.unscoped.filter(with_status(Delivery.unscoped.all(), *Draft.UNFINISHED))
    delete_in_batches(
        ImportPreview.unscoped.filter(created_at__lt=expired),
        Conversation.unscoped.filter(expires_at__lt=expired),
        UserMessage.unscoped.filter(received_at__lt=expired).exclude(draft_id__in=unfinished.values("pk")),
        Update.objects.filter(sealed="", received_at__lt=timezone.now() - KEEP_UPDATE_IDS),
    )


def _forget_partial_keys() -> None:
    """Drop the keys that wait for the rest of their set. The question stays, so that a late one is still deleted."""
    now = timezone.now()
    # Setting a question aside ends it early, so its age is that of the notice that asked it.
    asked_long_ago = Notice.unscoped.filter(
        chat_id=OuterRef("chat_id"), pk__gt=OuterRef("asked_after"), created_at__lt=now - QUESTION_LASTS
    )
    ended = Conversation.unscoped.filter(question="take_key", expires_at__lt=now)
    for row in ended.filter(Exists(asked_long_ago) | Q(asked_after=None)):
        with suppress(CannotDecrypt):
            if row.unseal()["so_far"]:
                # With no service, the next key on its own is not taken for the first of the set.
                sealed = row.seal(row.chat_id, {"service": "", "so_far": {}})
                ended.filter(pk=row.pk, sealed=row.sealed).update(sealed=sealed)
