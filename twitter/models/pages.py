from django.db import models
from django.utils import timezone


class PublicPage(models.Model):
    """An article that a public source linked to, read once for all. With no text or error, it is being read."""

    key = models.CharField(max_length=64, unique=True, help_text="A hash of its address.")
    text = models.TextField(blank=True)
    picture = models.TextField(blank=True, help_text="The address of its lead picture.")
    error = models.TextField(blank=True)
    claim = models.UUIDField(null=True, blank=True, help_text="Of the job that last set out to read it.")
    tried_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Public page {self.pk}"
