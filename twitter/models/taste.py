from django.db import models
from django.utils import timezone

from tenants.scoping import TenantOwned


class Feedback(TenantOwned):
    """The user's opinion of one post or article. It keeps its own excerpt, which outlives the purge."""

    class Kind(models.TextChoices):
        RATED = "rated"
        SAVED = "saved"
        DRAFTED = "drafted", "Drafted from"

    article = models.TextField()
    author = models.CharField(max_length=300)
    excerpt = models.TextField()
    liked = models.BooleanField()
    kind = models.CharField(max_length=7, choices=Kind, default=Kind.RATED, db_default=Kind.RATED)
    is_learned = models.BooleanField(default=False)
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "feedback"
        constraints = [models.UniqueConstraint(fields=["chat", "article"], name="one_opinion_an_article")]

    def __str__(self) -> str:
        return f"{'Liked' if self.liked else 'Disliked'} a post by @{self.author}"

    @property
    def how(self) -> str:
        if self.kind == self.Kind.RATED:
            return "liked" if self.liked else "disliked"
        return self.kind


class Taste(TenantOwned):
    own_preferences = models.JSONField(default=list, blank=True, help_text="The user's own lines. Never rewritten.")
    learned_preferences = models.JSONField(default=list, blank=True)
    to_rate = models.JSONField(default=list, blank=True, editable=False, help_text="The items that /rate is offering.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat"], name="one_taste_a_user")]

    def __str__(self) -> str:
        return f"Taste of {self.chat_id}"

    @property
    def preferences(self) -> list[str]:
        return self.own_preferences + self.learned_preferences
