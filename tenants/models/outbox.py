from django.db import models
from django.utils import timezone

from tenants.keys.sealing import Sealed
from tenants.scoping import TenantOwned


class Notice(TenantOwned, Sealed):
    """Something to tell the user. It is put into words when it is sent. Data that may hold a key is sealed."""

    sealed_as = "Notice"

    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"

    kind = models.CharField(max_length=50)
    data = models.JSONField(default=dict, blank=True)
    is_answer = models.BooleanField(default=False, help_text="The user is waiting for it, so it goes first.")
    replaces = models.BigIntegerField(null=True, blank=True, help_text="The message to edit in place.")
    member = models.ForeignKey(
        "Member", null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="Whom it answers."
    )
    is_private = models.BooleanField(default=False, db_default=False, help_text="It goes to that member's own chat.")
    topic_id = models.BigIntegerField(null=True, blank=True, help_text="The forum topic in which they asked.")
    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, help_text="Moved ahead by a claim or a retry.")
    tries = models.PositiveIntegerField(default=0)
    progress = models.JSONField(default=list, blank=True, help_text="The pieces of a long notice already sent.")
    message_id = models.BigIntegerField(null=True, blank=True)
    listed = models.JSONField(null=True, blank=True, help_text="The items that its numbers stood for when it was sent.")
    error = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["chat", "is_answer", "id"], condition=models.Q(status="pending"), name="notice_pending"
            ),
            models.Index(fields=["created_at"], name="notice_created"),
            models.Index(fields=["created_at"], condition=models.Q(status="failed"), name="notice_failed"),
        ]

    def __str__(self) -> str:
        return self.kind
