"""Whatever a user typed may be a key, so all of it is stored encrypted."""

from typing import Any

from django.db import models
from django.utils import timezone

from tenants.keys.sealing import Sealed
from tenants.models import Member
from tenants.scoping import TenantOwned


class Update(Sealed):
    """From Telegram, and possibly from a stranger. Once handled, only its id is kept."""

    sealed_as = "Update"
    outlives_its_key = True

    update_id = models.BigIntegerField(primary_key=True)
    chat_id = models.BigIntegerField()
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["chat_id", "update_id"], condition=~models.Q(sealed=""), name="update_waiting")]

    def __str__(self) -> str:
        return f"Update {self.update_id}"


class Conversation(TenantOwned, Sealed):
    """The question that the user's next message answers. A member has one in the group and one in private."""

    sealed_as = "Conversation"

    question = models.CharField(max_length=50)
    expires_at = models.DateTimeField(help_text="After this, the user is asked whether a message is the answer.")
    asked_after = models.BigIntegerField(null=True, blank=True, help_text="The next notice is the one that asks it.")
    member = models.ForeignKey(Member, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=8, blank=True, db_default="", help_text="It lapses if theirs changes.")
    is_private = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chat"], condition=models.Q(member=None), name="one_conversation_a_user"),
            models.UniqueConstraint(fields=["member", "is_private"], name="one_conversation_a_member"),
        ]

    def __str__(self) -> str:
        return self.question


class UserMessage(TenantOwned, Sealed):
    """What a user sent and what became of it, for when they edit it, reply to it or send the rest of it."""

    sealed_as = "UserMessage"

    message_id = models.BigIntegerField()
    album = models.CharField(max_length=64, blank=True)
    draft_id = models.BigIntegerField(null=True, blank=True, help_text="The draft that its words or its file went to.")
    position = models.PositiveSmallIntegerField(default=0)
    left_out = models.JSONField(default=list, blank=True, help_text="Why files of it could not be attached.")
    received_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "message_id"], name="one_row_a_message")]

    def __str__(self) -> str:
        return f"Message {self.message_id}"

    def amend(self, **content: Any) -> None:
        self.sealed = self.seal(self.chat_id, self.unseal() | content)
        self.save(update_fields=["sealed"])

    def went_to(self, draft_id: int, position: int) -> None:
        self.draft_id, self.position = draft_id, position
        self.save(update_fields=["draft_id", "position"])


class ImportPreview(TenantOwned):
    """One showing of a spreadsheet: how it was read, and what came of it. Its buttons agree to exactly that."""

    file_id = models.CharField(max_length=200)
    day_first = models.BooleanField(null=True, blank=True)
    picks = models.JSONField(null=True, blank=True, help_text="The columns that the user has chosen.")
    replaces = models.BooleanField(default=True, help_text="Whether the rows that it corrects are deleted.")
    fingerprint = models.CharField(max_length=64, blank=True)
    receipt = models.JSONField(null=True, blank=True, help_text="What was imported, until that is undone.")
    scheduled = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Import preview {self.pk}"

    def revised(self, **changes: Any) -> "ImportPreview":
        """Make an unsaved preview of the same file."""
        reading = {"day_first": self.day_first, "picks": self.picks, "replaces": self.replaces} | changes
        return ImportPreview(chat_id=self.chat_id, file_id=self.file_id, **reading)
