import uuid
from functools import cached_property
from pathlib import PurePath

from django.db import models
from django.db.models import Q
from django.utils import timezone

from tenants.models import Connection
from tenants.scoping import TenantOwned


class Draft(TenantOwned):
    """A post or a thread of the user's own. One row goes to one account: see `publishing.copies` for several."""

    class Status(models.TextChoices):
        DRAFT = "draft"
        APPROVED = "approved"
        SCHEDULED = "scheduled"
        PUBLISHING = "publishing"
        HELD = "held"
        COPIED = "copied", "Going out as copies"
        PUBLISHED = "published"
        TAKEN_DOWN = "taken_down"
        DELETED = "deleted"

    class Origin(models.TextChoices):
        WRITTEN = "written"
        MODEL = "model"
        AUTO = "auto", "Auto-approve"
        IMPORTED = "imported"
        VIDEO = "video"

    class Quote(models.TextChoices):
        NONE = "none"
        LINK = "link"
        NATIVE = "native"

    UNSCHEDULED = (Status.DRAFT, Status.APPROVED)
    QUEUED = (Status.SCHEDULED, Status.PUBLISHING)
    UNDER_WAY = (*QUEUED, Status.HELD)
    FINISHED = (Status.PUBLISHED, Status.TAKEN_DOWN, Status.DELETED)

    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    origin = models.CharField(max_length=8, choices=Origin, default=Origin.WRITTEN)
    revision = models.PositiveIntegerField(default=1, help_text="Goes up with every change that the user can see.")
    created_at = models.DateTimeField(default=timezone.now)
    origin_key = models.CharField(max_length=80, blank=True, help_text="What it was made from, if that makes just one.")
    model_text = models.TextField(blank=True, help_text="As the model last wrote it.")
    is_private = models.BooleanField(
        default=False, db_default=False, help_text="Drawn from a private repository, so no shared model may see it."
    )
    undo_parts = models.JSONField(default=list, blank=True, help_text="Old; becomes a version when next used.")

    accounts = models.JSONField(default=list, blank=True, help_text="The chosen connections. Empty: the first.")
    overrides = models.JSONField(default=dict, blank=True, help_text="Texts and options, by connection.")
    original = models.ForeignKey("self", null=True, blank=True, on_delete=models.CASCADE, related_name="copies")
    connection = models.ForeignKey(
        Connection, null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="Named by consent."
    )

    reply_url = models.URLField(max_length=1000, blank=True, help_text="The post that it answers.")
    source_id = models.BigIntegerField(null=True, blank=True, help_text="The version of the post that it is about.")
    source_first_id = models.BigIntegerField(null=True, blank=True)
    source_author_id = models.BigIntegerField(null=True, blank=True)
    source_url = models.URLField(max_length=1000, blank=True)
    source_text = models.TextField(blank=True)
    source_waived = models.BooleanField(default=False, help_text="Publish even though the source has changed.")
    quote = models.CharField(max_length=6, choices=Quote, default=Quote.NONE)

    scheduled_at = models.DateTimeField(null=True, blank=True)
    consent_revision = models.PositiveIntegerField(null=True, blank=True)
    consent_x_user_id = models.BigIntegerField(null=True, blank=True)
    price = models.DecimalField(max_digits=8, decimal_places=3, default=0, help_text="Held back from the budget.")

    due_at = models.DateTimeField(null=True, blank=True, help_text="Nobody works on it before this.")
    backoff_until = models.DateTimeField(null=True, blank=True, help_text="The due-time loop also waits for this.")
    waiting_since = models.DateTimeField(null=True, blank=True, help_text="When its claim or its wait began.")
    upload_at = models.DateTimeField(null=True, blank=True, help_text="When to upload its media ahead of time.")
    claim = models.UUIDField(null=True, blank=True)
    tries = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)
    delay_told = models.BooleanField(default=False)
    published_at = models.DateTimeField(null=True, blank=True)
    deleted_at = models.DateTimeField(null=True, blank=True)
    metrics = models.JSONField(default=dict, blank=True)
    measured_at = models.DateTimeField(null=True, blank=True)
    measure_at = models.DateTimeField(null=True, blank=True, help_text="When to read its numbers next.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["chat", "origin_key"], condition=~Q(origin_key=""), name="make_a_draft_once"
            ),
            models.CheckConstraint(
                condition=Q(
                    status__in=["scheduled", "publishing"], due_at__isnull=False, consent_revision__isnull=False
                )
                | (~Q(status__in=["scheduled", "publishing"]) & Q(due_at__isnull=True)),
                name="due_only_with_consent",
            ),
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="draft_due"),
            models.Index(fields=["upload_at"], condition=Q(upload_at__isnull=False), name="draft_upload"),
            models.Index(fields=["waiting_since"], condition=Q(waiting_since__isnull=False), name="draft_waiting"),
            models.Index(fields=["chat", "source_first_id"], name="draft_source"),
            models.Index(fields=["published_at"], name="draft_published"),
            models.Index(fields=["measure_at"], condition=Q(measure_at__isnull=False), name="draft_measure"),
        ]

    def __str__(self) -> str:
        return f"Draft {self.pk}"

    @property
    def live_parts(self) -> list["Part"]:
        return [part for part in self.parts.all() if part.is_live]

    @property
    def is_partly_down(self) -> bool:
        return bool(self.live_parts) and any(part.removed_at for part in self.parts.all())

    @property
    def is_answer(self) -> bool:
        """Whether it replies to its source. A follow-up replies to the user's own post, and has no source."""
        return bool(self.reply_url and self.source_url)

    @property
    def url(self) -> str:
        return next((part.url for part in self.live_parts), "")

    @property
    def pictures(self) -> list["Media"]:
        return [media for part in self.parts.all() for media in part.media.all() if media.kind == Media.Kind.IMAGE]

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts.all())


class Part(TenantOwned):
    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="parts")
    position = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True)
    remote_id = models.CharField(max_length=500, blank=True, help_text="Set once it is out.")
    remote_ref = models.JSONField(default=dict, blank=True, help_text="What else its network needs to name it.")
    url = models.URLField(max_length=1000, blank=True)
    x_id = models.BigIntegerField("X id", null=True, blank=True)
    x_handle = models.CharField("X handle", max_length=50, blank=True)
    removed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["draft", "position"], name="one_part_a_position")]

    def __str__(self) -> str:
        return f"Part {self.position + 1}"

    @property
    def is_sent(self) -> bool:
        return bool(self.remote_id)

    @property
    def is_live(self) -> bool:
        return self.is_sent and self.removed_at is None

    @property
    def outgoing_text(self) -> str:
        """Exactly what is sent."""
        if self.position == 0 and self.draft.quote == Draft.Quote.LINK:
            return f"{self.text} {self.draft.source_url}".lstrip()
        return self.text


def media_path(media: "Media", name: str) -> str:
    return f"{media.chat_id}/{uuid.uuid4().hex}{PurePath(name).suffix}"


class Media(TenantOwned):
    class Kind(models.TextChoices):
        IMAGE = "image"
        GIF = "gif", "GIF"
        VIDEO = "video"

    NOT_UPLOADED = {"upload_id": "", "x_media_id": ""}

    part = models.ForeignKey(Part, null=True, blank=True, on_delete=models.CASCADE, related_name="media")
    removed_from = models.ForeignKey(
        Draft, null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="It is kept for Undo."
    )
    file = models.FileField(upload_to=media_path)
    kind = models.CharField(max_length=5, choices=Kind)
    mime = models.CharField(max_length=32)
    size = models.PositiveBigIntegerField()
    width = models.PositiveIntegerField(default=0, help_text="0 if it is not known.")
    height = models.PositiveIntegerField(default=0)
    alt_text = models.TextField(blank=True)
    is_generated = models.BooleanField(default=False, help_text="Disclosed to X as made with AI.")
    telegram_file_id = models.CharField(max_length=200, blank=True)

    fitted_from = models.ForeignKey("self", null=True, blank=True, on_delete=models.CASCADE, related_name="fittings")
    fitted_for = models.TextField(blank=True, help_text="The network and server that get this file in its place.")
    unfit = models.JSONField(default=dict, blank=True, help_text="Why a server cannot have it.")

    uploaded_to = models.ForeignKey(Connection, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    upload_id = models.CharField(max_length=200, blank=True)
    upload_data = models.JSONField(default=dict, blank=True)
    x_media_id = models.CharField("X media id", max_length=32, blank=True)
    uploaded_for = models.BigIntegerField(null=True, blank=True, help_text="The X user whose upload it is.")
    upload_expires_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "media"

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @cached_property
    def new_fittings(self) -> list["Media"]:
        """Those that are in storage, and wait for this row to be saved."""
        return []

    @property
    def draft(self) -> Draft | None:
        return self.part.draft if self.part else self.removed_from


class Version(TenantOwned):
    """What a draft said and showed before a change."""

    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="versions")
    content = models.JSONField()
    is_undone = models.BooleanField(default=False, help_text="Undo replaced it, so Redo brings it back.")
    replaced_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Version {self.pk}"


class Attempt(TenantOwned):
    """One request to post a part, or several at once, written down before it is made."""

    class Outcome(models.TextChoices):
        UNKNOWN = "unknown"
        SENT = "sent"
        UNSENT = "unsent", "Provably unsent"
        WRITTEN_OFF = "written_off", "Not found, and the user moved on"

    part = models.ForeignKey(Part, on_delete=models.CASCADE, related_name="attempts")
    token = models.UUIDField(help_text="The claim under which it was made.")
    connection = models.ForeignKey(Connection, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    part_count = models.PositiveSmallIntegerField(default=1, help_text="How many parts, from this one on.")
    plan = models.JSONField(default=dict, blank=True, help_text="What its network needs to send it and to find it.")
    x_user_id = models.BigIntegerField(null=True, blank=True)
    x_handle = models.CharField("X handle", max_length=50, blank=True)
    text = models.TextField(blank=True)
    reply_to = models.BigIntegerField(null=True, blank=True)
    media_ids = models.JSONField(default=list, blank=True)
    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    not_before = models.DateTimeField(null=True, blank=True, help_text="What X's own clock said just before it.")
    deadline = models.DateTimeField(help_text="Until then it may still be in flight.")
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.UNKNOWN)
    looks = models.PositiveSmallIntegerField(default=0)
    may_resend = models.BooleanField(default=False, help_text="The user said to send it again.")
    remote_id = models.CharField(max_length=500, blank=True)
    x_id = models.BigIntegerField("X id", null=True, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["part"], condition=Q(outcome="unknown"), name="never_resend_while_unknown"),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


class Hold(TenantOwned):
    """A question that a draft is waiting on. `publishing.holds.resolve` answers it."""

    class Reason(models.TextChoices):
        UNKNOWN = "unknown", "Not found on the timeline"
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
            models.UniqueConstraint(fields=["draft"], condition=Q(resolved_at=None), name="one_question_at_a_time"),
        ]

    def __str__(self) -> str:
        return self.get_reason_display()


class Stoppage(TenantOwned):
    """The last failure that stopped one account's queue. It is deleted when a draft goes out."""

    connection = models.OneToOneField(Connection, on_delete=models.CASCADE, related_name="+")
    error = models.TextField()
    tries = models.PositiveIntegerField()
    failed_at = models.DateTimeField()
    until = models.DateTimeField()
    is_firm = models.BooleanField(help_text="The network said how long to wait.")

    def __str__(self) -> str:
        return self.error
