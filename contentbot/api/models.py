import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from contentbot.jobs.models import Job
from publishing.models import Draft
from tenants.actors import Actor
from tenants.events import Event
from tenants.keys.sealing import Sealed
from tenants.models import Member
from tenants.scoping import TenantOwned

MAX_LABEL = 40


class ApiToken(TenantOwned):
    """Lets a program read one user's data and propose posts to them."""

    label = models.CharField(max_length=MAX_LABEL)
    member = models.ForeignKey(
        Member, null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="Who made it, in a team."
    )
    digest = models.CharField(max_length=64, blank=True, editable=False, help_text="Empty until it is first shown.")
    can_schedule = models.BooleanField(default=False, help_text="It may publish without the user's tap.")
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    is_suspended = models.BooleanField(default=False, help_text="It came from a backup, and waits for its user.")
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API token"
        indexes = [models.Index(fields=["digest"], name="token_digest")]

    def __str__(self) -> str:
        return self.label

    @property
    def state(self) -> str:
        return "revoked" if self.revoked_at else "suspended" if self.is_suspended else "working"

    @property
    def actor(self) -> Actor:
        return Actor(f"the token “{self.label}”", self.member, self)

    def has_proposed(self, draft_id: int) -> bool:
        return Proposal.objects.for_chat(self.chat_id).filter(draft=draft_id, token=self).exists()


class Proposal(TenantOwned):
    """What tokens have had to do with a draft. Its card says so."""

    class Timing(models.TextChoices):
        NOW = "now"
        NEXT_SLOT = "next-slot"

    draft = models.OneToOneField(Draft, on_delete=models.CASCADE, related_name="proposal")
    token = models.ForeignKey(ApiToken, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    proposed_by = models.CharField(max_length=MAX_LABEL, blank=True, help_text="Empty if the user began the draft.")
    changed_by = models.CharField(max_length=MAX_LABEL, blank=True)
    suggested = models.CharField(max_length=10, choices=Timing, blank=True)
    suggested_at = models.DateTimeField(null=True, blank=True)
    flood = models.BigIntegerField(null=True, blank=True, help_text="The notice that lists it among many.")

    def __str__(self) -> str:
        return f"Proposal {self.pk}"

    @property
    def time_to_offer(self) -> int | None:
        """The suggested time as a button carries it, while it is still ahead."""
        is_ahead = self.suggested_at and self.suggested_at > timezone.now()
        return int(self.suggested_at.timestamp()) if self.suggested_at and is_ahead else None


class IdempotencyKey(TenantOwned, Sealed):
    """The answer to a request that created something. It is sealed, since it may hold a webhook's secret."""

    sealed_as = "IdempotencyKey"

    token = models.ForeignKey(ApiToken, on_delete=models.CASCADE, related_name="+")
    key = models.CharField(max_length=255)
    fingerprint = models.CharField(max_length=64, help_text="Of the request.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token", "key"], name="one_answer_a_key")]

    def __str__(self) -> str:
        return f"Idempotency key {self.pk}"


class ApiJob(TenantOwned):
    """Slow work that a token asked for, and what came of it."""

    token = models.ForeignKey(ApiToken, on_delete=models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    name = models.CharField(max_length=50)
    upload = models.BinaryField(default=b"", blank=True, help_text="Kept until the work is done.")
    result = models.JSONField(default=dict, blank=True)
    error_code = models.CharField(max_length=32, blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "API job"

    def __str__(self) -> str:
        return f"API job {self.pk}"


class Webhook(TenantOwned, Sealed):
    """An address that is told of events for as long as its token lasts. The address and the secret are sealed."""

    sealed_as = "Webhook"

    token = models.ForeignKey(ApiToken, on_delete=models.CASCADE, related_name="webhooks")
    host = models.CharField(max_length=300)
    events = models.JSONField()
    last_error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Webhook to {self.host}"


class WebhookDelivery(TenantOwned):
    """One event for one webhook."""

    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"
        DROPPED = "dropped", "Its subject was gone"

    webhook = models.ForeignKey(Webhook, on_delete=models.CASCADE, related_name="deliveries")
    uuid = models.UUIDField(default=uuid.uuid4, help_text="The same on every try.")
    event = models.CharField(max_length=10, choices=Event)
    subject_id = models.BigIntegerField(help_text="Of the draft, hold or digest.")
    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, help_text="Moved ahead by a claim or a retry.")
    tries = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "webhook deliveries"
        indexes = [models.Index(fields=["due_at"], condition=Q(status="pending"), name="delivery_due")]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"
