from django.db import models

from tenants.scoping import TenantOwned
from twitter.models.folders import Folder


class WordRule(TenantOwned):
    """A word or a phrase that keeps an item from the user, or always brings it to them."""

    MAX_PHRASE = 100

    class Kind(models.TextChoices):
        MUTE = "mute"
        FOLLOW = "follow"

    kind = models.CharField(max_length=6, choices=Kind)
    phrase = models.CharField(max_length=MAX_PHRASE)
    folder = models.ForeignKey(
        Folder, null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="Blank: every source."
    )

    def __str__(self) -> str:
        return self.phrase
