from django.db import models
from django.utils import timezone

from tenants.scoping import TenantOwned


class Problem(TenantOwned):
    """Something that is wrong, and whether its user has been told. The row goes when it is over."""

    class Kind(models.TextChoices):
        SERVICE = "service", "Something to fix"  # a key, a login or the budget
        STALL = "stall", "Stalled work"
        DELAY = "delay", "Delayed post"
        SOURCE = "source", "Unreadable source"
        MENTIONS = "mentions", "Unread mentions"
        VIDEO = "video", "Slow video"
        WEBHOOK = "webhook", "Failing webhook"

    _OPENINGS = {
        Kind.SERVICE: "",
        Kind.STALL: "Stuck for hours:",
        Kind.DELAY: "A post for {} is delayed.",
        Kind.SOURCE: "I can’t read {}.",
        Kind.MENTIONS: "The mentions of {} are not being read.",
        Kind.VIDEO: "A video is taking over 30 minutes.",
        Kind.WEBHOOK: "Events do not reach {}.",
    }

    kind = models.CharField(max_length=12, choices=Kind, default=Kind.SERVICE)
    subject = models.BigIntegerField(default=0, help_text="The id of the source, account, delivery, video or webhook.")
    about = models.TextField(blank=True, help_text="What the user calls that subject.")
    reason = models.CharField(max_length=32, blank=True, help_text="A code for the failure, or the work that stalled.")
    activity = models.CharField(max_length=32, blank=True, help_text="What ran into it. Only that can clear it.")
    message = models.TextField(blank=True)
    position = models.CharField(max_length=200, blank=True, help_text="How far stalled work had got.")
    since = models.DateTimeField(default=timezone.now)
    told_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chat", "kind", "subject", "reason", "activity"], name="one_row_a_problem")
        ]

    def __str__(self) -> str:
        return self.reason or self.kind

    @property
    def in_words(self) -> str:
        cause = self.message or ("its turn does not come in time." if self.kind == self.Kind.STALL else "")
        return f"{self._OPENINGS[self.Kind(self.kind)].format(self.about)} {cause}".strip()
