"""Whatever a user typed may be a key, so all of it is stored encrypted."""

import json
from typing import Any

from django.db import models
from django.utils import timezone

from tenants.encryption import seal, unseal
from tenants.models import Notice
from tenants.scoping import TenantOwned


class Sealed(models.Model):
    chat_id: int
    sealed = models.TextField(editable=False)

    class Meta:
        abstract = True

    @classmethod
    def seal(cls, chat_id: int, content: dict[str, Any]) -> str:
        return seal(json.dumps(content), chat_id=chat_id, name=cls.__name__)

    def unseal(self) -> dict[str, Any]:
        return json.loads(unseal(self.sealed, chat_id=self.chat_id, name=type(self).__name__))


class Update(Sealed):
    """From Telegram, and possibly from a stranger. Once handled, only its id is kept."""

    update_id = models.BigIntegerField(primary_key=True)
    chat_id = models.BigIntegerField()
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["chat_id", "update_id"], condition=~models.Q(sealed=""), name="update_waiting")]

    def __str__(self) -> str:
        return f"Update {self.update_id}"


class Conversation(TenantOwned, Sealed):
    """The question that the user's next message answers."""

    question = models.CharField(max_length=50)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat"], name="one_conversation_a_user")]

    def __str__(self) -> str:
        return self.question


class Job(TenantOwned, Sealed):
    """Slow work that a user is waiting for. The row goes when the work is done."""

    name = models.CharField(max_length=50)
    progress = models.ForeignKey(Notice, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name
