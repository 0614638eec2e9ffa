"""What the built-in ranking's model made of a text. Any row can be deleted, and is then worked out again."""

from django.db import models
from django.utils import timezone

from tenants.scoping import TenantOwned


class _Vector(models.Model):
    key = models.CharField(max_length=32, help_text="A hash of the text and the model.")
    vector = models.BinaryField(help_text="Empty if the model cannot read the text.")
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Embedding {self.pk}"


class PublicEmbedding(_Vector):
    """Of an item that anyone may read, for all its watchers."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key"], name="embed_a_public_text_once")]


class Embedding(TenantOwned, _Vector):
    """Of one user's interest, rating or private item."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "key"], name="embed_a_users_text_once")]
