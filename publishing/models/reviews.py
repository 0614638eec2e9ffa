from django.db import models
from django.db.models import Q
from django.utils import timezone

from publishing.models.drafts import Draft
from tenants.models import Member
from tenants.scoping import TenantOwned


class Review(TenantOwned):
    """Where a team's draft stands with its approvers. It permits nothing: only a delivery's consent does."""

    class State(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        SENT_BACK = "sent_back"

    draft = models.OneToOneField(Draft, on_delete=models.CASCADE, related_name="review")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    asked_at = models.DateTimeField(default=timezone.now)
    suggested_at = models.DateTimeField(null=True, blank=True, help_text="When its writer would like it to go out.")
    chase_at = models.DateTimeField(null=True, blank=True, help_text="When to remind the approvers, once.")
    reviewer = models.ForeignKey(
        Member, null=True, blank=True, on_delete=models.SET_NULL, related_name="+", help_text="Who last decided."
    )
    note = models.TextField(blank=True, help_text="Why they sent it back.")
    seen = models.JSONField(default=dict, blank=True, help_text="What each account was to get when they decided.")

    class Meta:
        indexes = [models.Index(fields=["chase_at"], condition=Q(chase_at__isnull=False), name="review_chase")]

    def __str__(self) -> str:
        return f"Review {self.pk}"

    @property
    def is_waiting(self) -> bool:
        return self.state == self.State.WAITING
