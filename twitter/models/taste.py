from django.db import models
from django.utils import timezone

from tenants.scoping import TenantOwned


class Feedback(TenantOwned):
    """The user's opinion of one post or article. It keeps its own excerpt, which outlives the purge."""

    article = models.TextField()
    author = models.CharField(max_length=300)
    excerpt = models.TextField()
    liked = models.BooleanField()
    is_learned = models.BooleanField(default=False)
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "feedback"
        constraints = [models.UniqueConstraint(fields=["chat", "article"], name="one_opinion_an_article")]

    def __str__(self) -> str:
        return f"{'Liked' if self.liked else 'Disliked'} a post by @{self.author}"


class Taste(TenantOwned):
    own_preferences = models.JSONField(default=list, blank=True, help_text="The user's own lines. Never rewritten.")
    learned_preferences = models.JSONField(default=list, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat"], name="one_taste_a_user")]

    def __str__(self) -> str:
        return f"Taste of {self.chat_id}"

    @property
    def preferences(self) -> list[str]:
        return self.own_preferences + self.learned_preferences
