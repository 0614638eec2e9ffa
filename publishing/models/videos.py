import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from publishing.models.drafts import Draft
from tenants.models import Member
from tenants.scoping import TenantOwned


class Video(TenantOwned):
    """An avatar video rendered by HeyGen. Once it is ready, it is published through its draft."""

    class Status(models.TextChoices):
        SCRIPT = "script"
        GENERATING = "generating"
        READY = "ready"
        FAILED = "failed"

    DISCARDED = "You discarded it."
    SLOW_AFTER = timedelta(minutes=30)

    status = models.CharField(max_length=10, choices=Status, default=Status.SCRIPT)
    revision = models.PositiveIntegerField(default=1)
    script = models.TextField()
    caption = models.TextField(blank=True, help_text="The text of the post.")
    author = models.ForeignKey(
        Member, null=True, blank=True, on_delete=models.SET_NULL, related_name="+", help_text="Who last worded it."
    )
    earlier_words = models.JSONField(default=list, blank=True, help_text="Each [script, caption] that was replaced.")
    look_id = models.CharField(max_length=100, blank=True)
    look_name = models.CharField(max_length=200, blank=True)
    voice_id = models.CharField(max_length=100, blank=True)
    voice_name = models.CharField(max_length=200, blank=True)
    choices = models.JSONField(default=dict, blank=True, help_text="The looks and voices on offer, as [id, name].")
    publish_at = models.DateTimeField(null=True, blank=True, help_text="Schedule it for then once it is ready.")
    accounts = models.JSONField(default=list, blank=True, help_text="The connections that it was confirmed for.")
    created_at = models.DateTimeField(default=timezone.now)

    idempotency_key = models.UUIDField(default=uuid.uuid4)
    confirmed_at = models.DateTimeField(null=True, blank=True)
    may_be_ordered = models.BooleanField(default=False, help_text="A request to render it may have reached HeyGen.")
    heygen_id = models.CharField("HeyGen id", max_length=100, blank=True)
    page_url = models.URLField(max_length=500, blank=True)
    next_check_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)
    draft = models.OneToOneField(Draft, null=True, blank=True, on_delete=models.SET_NULL, related_name="video")

    class Meta:
        indexes = [models.Index(fields=["status", "chat"], name="video_status")]

    def __str__(self) -> str:
        return f"Video {self.pk}"

    @property
    def stage(self) -> str:
        """Its status, and past `ready` that of its draft: scheduled, published and so on."""
        return self.draft.status if self.draft and self.draft.status not in Draft.UNSCHEDULED else self.status

    @property
    def age(self) -> timedelta:
        return timezone.now() - (self.confirmed_at or self.created_at)

    @property
    def is_slow(self) -> bool:
        return self.status == self.Status.GENERATING and self.age > self.SLOW_AFTER

    @property
    def is_discarded(self) -> bool:
        return self.status == self.Status.FAILED and self.error == self.DISCARDED

    @property
    def title(self) -> str:
        """Its name at HeyGen, by which a render is found again if the answer was lost."""
        return f"contentbot {self.idempotency_key}"
