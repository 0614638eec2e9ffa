from django.db import models
from django.utils import timezone

from tenants.keys.sealing import Sealed
from tenants.scoping import TenantOwned


class Offer(TenantOwned, Sealed):
    """Sources that a user has been shown, and can watch with one tap."""

    sealed_as = "Offer"

    class Kind(models.TextChoices):
        LIST = "list", "An X List"
        FOLLOWS = "follows", "An account's follows"
        HANDLES = "handles", "X handles"
        TOPIC = "topic", "Ways to watch some words"
        RETRY = "retry", "Feeds that an import could not read"  # their addresses are sealed

    kind = models.CharField(max_length=8, choices=Kind)
    title = models.TextField(blank=True)
    count = models.PositiveIntegerField(help_text="As shown. No more than this are paid for.")
    list_id = models.CharField("X List’s id", max_length=20, blank=True)
    members = models.JSONField(default=list, blank=True, help_text="Profiles, or X handles.")
    hidden = models.PositiveIntegerField(default=0, help_text="Left out because they ask not to be shown.")
    is_mine = models.BooleanField("the user’s own", default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)
    accepted_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.count} sources"
