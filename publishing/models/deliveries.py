from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from publishing.models.drafts import Draft, Part
from tenants.models import Connection, Member
from tenants.scoping import TenantOwned


class Delivery(TenantOwned):
    """A draft's way to one account. It is kept when the account is switched off, since cards and attempts name it."""

    # A button carries one number, which is a draft's id or a delivery's. This keeps the two apart.
    FIRST_NUMBER = 5_000_000_000

    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="deliveries")
    connection = models.ForeignKey(Connection, on_delete=models.CASCADE, related_name="+")
    is_chosen = models.BooleanField(default=True)
    status = models.CharField(max_length=10, choices=Draft.Status, default=Draft.Status.DRAFT)
    revision = models.PositiveIntegerField(default=1, help_text="Goes up with every change that the user can see.")
    was_draft = models.BooleanField(default=False, help_text="It had a draft's id, which sent buttons still carry.")

    # What is different for this account. Wherever it is empty, the account gets the draft's.
    own_texts = models.JSONField(default=list, blank=True, help_text="One for each part.")
    own_files = models.JSONField(default=list, blank=True, help_text="The ids of each part's media.")
    own_quote = models.CharField(max_length=6, choices=Draft.Quote, blank=True)
    own_reply_url = models.URLField(max_length=1000, blank=True)
    options = models.JSONField(default=dict, blank=True)
    dropped_handles = models.JSONField(default=list, blank=True, help_text="Those that lost their @ in its own texts.")

    is_frozen = models.BooleanField(default=False, help_text="It gets its own parts, whatever the draft says.")
    quote = models.CharField(max_length=6, choices=Draft.Quote, default=Draft.Quote.NONE, help_text="As frozen.")
    consent_revision = models.PositiveIntegerField(null=True, blank=True)
    consent_by = models.CharField(max_length=60, blank=True, db_default="", help_text="Who gave its last consent.")
    approver = models.ForeignKey(
        Member, null=True, blank=True, on_delete=models.SET_NULL, related_name="+", help_text="Which member that was."
    )
    scheduled_at = models.DateTimeField(null=True, blank=True)
    price = models.DecimalField(max_digits=8, decimal_places=3, default=0, help_text="Held back from the budget.")
    source_waived = models.BooleanField(default=False, help_text="Publish even though the source has changed.")

    due_at = models.DateTimeField(null=True, blank=True, help_text="Nobody works on it before this.")
    backoff_until = models.DateTimeField(null=True, blank=True, help_text="The due-time loop also waits for this.")
    waiting_since = models.DateTimeField(null=True, blank=True, help_text="When its claim or its wait began.")
    upload_at = models.DateTimeField(null=True, blank=True, help_text="When to upload its media ahead of time.")
    claim = models.UUIDField(null=True, blank=True)
    tries = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)

    published_at = models.DateTimeField(null=True, blank=True)
    metrics = models.JSONField(default=dict, blank=True)
    measured_at = models.DateTimeField(null=True, blank=True)
    measure_at = models.DateTimeField(null=True, blank=True, help_text="When to read its numbers next.")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(
                fields=["draft", "connection"], condition=Q(is_chosen=True), name="one_delivery_an_account"
            ),
            models.CheckConstraint(
                condition=Q(
                    status__in=["scheduled", "publishing"],
                    due_at__isnull=False,
                    consent_revision__isnull=False,
                    is_chosen=True,
                    is_frozen=True,
                )
                | (~Q(status__in=["scheduled", "publishing"]) & Q(due_at__isnull=True)),
                name="due_only_with_consent",
            ),
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="delivery_due_at"),
            models.Index(fields=["upload_at"], condition=Q(upload_at__isnull=False), name="delivery_upload"),
            models.Index(fields=["waiting_since"], condition=Q(waiting_since__isnull=False), name="delivery_waiting"),
            models.Index(fields=["published_at"], name="delivery_published"),
            models.Index(fields=["measure_at"], condition=Q(measure_at__isnull=False), name="delivery_measure"),
        ]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"

    @property
    def number(self) -> int:
        """What a button or a notice calls it."""
        return self.FIRST_NUMBER + self.pk

    @property
    def reply_url(self) -> str:
        """The post that it goes under. A follow-up has one for each account."""
        return self.own_reply_url or self.draft.reply_url

    @property
    def is_finished(self) -> bool:
        return self.status in Draft.FINISHED

    @property
    def live_parts(self) -> list[Part]:
        return [part for part in self.parts.all() if part.is_live] if self.is_frozen else []

    @property
    def is_partly_down(self) -> bool:
        return bool(self.live_parts) and any(part.removed_at for part in self.parts.all())

    @property
    def url(self) -> str:
        return next((part.url for part in self.live_parts), "")

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts.all()) if self.is_frozen else self.draft.text


def with_status(deliveries: QuerySet[Delivery], *statuses: str) -> Q:
    """Select the drafts that have one of these statuses on some account. A draft may have no account yet."""
    chosen = deliveries.filter(draft=OuterRef("pk"), is_chosen=True)
    found = Q(Exists(chosen.filter(status__in=statuses)))
    return found | Q(~Exists(chosen), deleted_at=None) if Draft.Status.DRAFT in statuses else found


class Attempt(TenantOwned):
    """One request to post a part, or several at once, written down before it is made."""

    class Outcome(models.TextChoices):
        UNKNOWN = "unknown"
        SENT = "sent"
        UNSENT = "unsent", "Provably unsent"
        WRITTEN_OFF = "written_off", "Not found, and the user moved on"

    part = models.ForeignKey(Part, on_delete=models.CASCADE, related_name="attempts")
    token = models.UUIDField(help_text="The claim under which it was made.")
    connection = models.ForeignKey(Connection, on_delete=models.CASCADE, related_name="+")
    part_count = models.PositiveSmallIntegerField(default=1, help_text="How many parts, from this one on.")
    plan = models.JSONField(default=dict, blank=True, help_text="What its network needs to send it and to find it.")
    text = models.TextField(blank=True)
    media_ids = models.JSONField(default=list, blank=True)
    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    deadline = models.DateTimeField(help_text="Until then it may still be in flight.")
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.UNKNOWN)
    looks = models.PositiveSmallIntegerField(default=0)
    may_resend = models.BooleanField(default=False, help_text="The user said to send it again.")
    remote_id = models.CharField(max_length=500, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["part"], condition=Q(outcome="unknown"), name="never_resend_while_unknown"),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


class Hold(TenantOwned):
    """A question that a delivery is waiting on. With none named, it is for all the draft's that have no other."""

    class Reason(models.TextChoices):
        UNKNOWN = "unknown", "Never confirmed, so it may be out"
        REFUSED = "refused", "Refused by the network"
        LATE = "late", "Too late to send unasked"
        CHANGED = "changed", "Changed since it was scheduled"
        ACCOUNT = "account", "Its account is no longer connected"
        SOURCE_DELETED = "source_deleted", "Its source is gone"
        SOURCE_EDITED = "source_edited", "Its source was edited"
        RESTORED = "restored", "Restored from a backup"
        CAP = "cap", "Past the operator's cap"
        BY_HAND = "by_hand", "Handed to the user to post"

    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="holds")
    delivery = models.ForeignKey(Delivery, null=True, blank=True, on_delete=models.CASCADE, related_name="holds")
    reason = models.CharField(max_length=16, choices=Reason)
    detail = models.TextField(blank=True)
    batch = models.BigIntegerField(null=True, blank=True, help_text="Shared by the holds that are one question.")
    created_at = models.DateTimeField(default=timezone.now)
    remind_at = models.DateTimeField(null=True, blank=True, help_text="Shortly before the draft's time passes.")
    resolved_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["remind_at"], condition=Q(remind_at__isnull=False, resolved_at=None), name="hold_reminder"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["delivery"], condition=Q(resolved_at=None), name="one_question_at_a_time"),
            models.UniqueConstraint(
                fields=["draft"], condition=Q(resolved_at=None, delivery=None), name="one_question_for_all"
            ),
        ]

    def __str__(self) -> str:
        return self.get_reason_display()

    @property
    def number(self) -> int:
        """Of the delivery or the draft whose card asks it."""
        return Delivery.FIRST_NUMBER + self.delivery_id if self.delivery_id else self.draft_id

    @property
    def in_words(self) -> str:
        return f"{self}. {self.detail}".strip()
