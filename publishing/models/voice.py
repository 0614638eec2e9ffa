from django.db import models

from tenants.scoping import TenantOwned


class Voice(TenantOwned):
    profile = models.TextField(blank=True, max_length=1500)
    about = models.TextField(
        blank=True, max_length=1500, default="", db_default="", help_text="The user, on themselves and their work."
    )
    examples = models.JSONField(default=list, blank=True, db_default=[], help_text="Posts that they wrote themselves.")
    banned_phrases = models.JSONField(default=list, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat"], name="one_voice_a_user")]

    def __str__(self) -> str:
        return f"Voice of {self.chat_id}"


class Correction(TenantOwned):
    """What the model wrote, and what the user made of it."""

    before = models.TextField()
    after = models.TextField()

    def __str__(self) -> str:
        return f"Correction {self.pk}"
