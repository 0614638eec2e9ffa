"""What has been fetched from public addresses. No user owns these rows, and nothing fetched with a key goes in them."""

from django.db import models
from django.utils import timezone


class PublicFeed(models.Model):
    """One free source, however many users watch it."""

    key = models.CharField(max_length=64, unique=True, help_text="A hash of the address, which may hold a secret.")
    cursor = models.JSONField(default=dict, blank=True, help_text="The source's own: validators, and what it has seen.")
    last_number = models.PositiveIntegerField(default=0, help_text="Of its newest entry.")

    checked_at = models.DateTimeField(null=True, blank=True)
    next_check_at = models.DateTimeField(null=True, blank=True, help_text="Set by a back-off, or by the publisher.")
    claim = models.UUIDField(null=True, blank=True)
    claimed_until = models.DateTimeField(null=True, blank=True)

    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)
    trouble = models.CharField(max_length=16, blank=True, help_text="Set once its watchers should be told.")

    # Annotated by `sharing.refresh`: what the account is called now, if its source keeps that in the cursor.
    handle: str | None

    def __str__(self) -> str:
        return f"Public feed {self.pk}"


class PublicEntry(models.Model):
    """Something new in a public feed, kept until every watcher has had time to take it."""

    feed = models.ForeignKey(PublicFeed, on_delete=models.CASCADE, related_name="entries")
    number = models.PositiveIntegerField()
    content = models.JSONField()
    follows_a_gap = models.BooleanField(default=False, help_text="More came before it than one fetch takes.")
    found_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name_plural = "public entries"
        constraints = [models.UniqueConstraint(fields=["feed", "number"], name="one_entry_a_number")]

    def __str__(self) -> str:
        return f"Entry {self.number} of feed {self.feed_id}"
