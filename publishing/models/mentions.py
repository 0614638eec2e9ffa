from django.db import models
from django.db.models import Q
from django.utils import timezone

from tenants.models import Connection, Member
from tenants.scoping import TenantOwned


class Inbox(TenantOwned):
    """An account whose mentions are wanted, and how far they have been read. Turning them off deletes it."""

    connection = models.OneToOneField(Connection, on_delete=models.CASCADE, related_name="+")
    since = models.DateTimeField(default=timezone.now, help_text="Nothing older is read.")
    cursor = models.JSONField(default=dict, blank=True, help_text="As its network writes it.")

    class Meta:
        verbose_name_plural = "inboxes"

    def __str__(self) -> str:
        return f"Inbox {self.pk}"


class Mention(TenantOwned):
    """Someone else's post that names or answers one of the user's accounts. Purging leaves its id."""

    connection = models.ForeignKey(Connection, on_delete=models.CASCADE, related_name="+")
    remote_id = models.CharField(max_length=500)
    url = models.URLField(max_length=1000, blank=True)
    author = models.CharField(max_length=300, blank=True)
    text = models.TextField(blank=True)
    extras = models.JSONField(default=dict, blank=True, help_text="Its content warning, and whether it is unlisted.")
    is_private = models.BooleanField(default=False, help_text="It is answered only on its own network.")
    author_id = models.CharField(max_length=300, blank=True, help_text="Where its network prices an answer by it.")
    posted_at = models.DateTimeField()
    received_at = models.DateTimeField(default=timezone.now)
    group = models.BigIntegerField(null=True, blank=True, help_text="Shared by those told in one message.")
    taken_by = models.ForeignKey(
        Member, null=True, blank=True, on_delete=models.SET_NULL, related_name="+", help_text="Who began to answer."
    )
    taken_at = models.DateTimeField(null=True, blank=True)
    is_dismissed = models.BooleanField(default=False, db_default=False, help_text="It needs no answer from here.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "remote_id"], name="store_a_mention_once")]
        indexes = [
            models.Index(fields=["chat", "group"], name="mention_group"),
            models.Index(fields=["chat"], condition=Q(group=None), name="mention_untold"),
            models.Index(fields=["received_at"], condition=~Q(author=""), name="mention_unpurged"),
        ]

    def __str__(self) -> str:
        return f"Mention {self.pk}"

    @property
    def is_purged(self) -> bool:
        return not self.author
