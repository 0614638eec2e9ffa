import uuid
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.functional import cached_property

from tenants.models import Connection, Member
from tenants.scoping import TenantOwned

if TYPE_CHECKING:
    from publishing.models.deliveries import Delivery


class Draft(TenantOwned):
    """A post or a thread as it was written. It reaches each of its accounts through a `Delivery`."""

    class Status(models.TextChoices):
        """Of a delivery. A draft has the first of these that any of its deliveries has."""

        HELD = "held"
        PUBLISHING = "publishing"
        SCHEDULED = "scheduled"
        APPROVED = "approved"  # only of a draft
        DRAFT = "draft"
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
    UNFINISHED = (*UNSCHEDULED, *UNDER_WAY)
    FINISHED = (Status.PUBLISHED, Status.TAKEN_DOWN, Status.DELETED)

    origin = models.CharField(max_length=8, choices=Origin, default=Origin.WRITTEN)
    revision = models.PositiveIntegerField(default=1, help_text="Goes up with every change that the user can see.")
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True, help_text="Set while it is deleted for every account.")
    origin_key = models.CharField(max_length=80, blank=True, help_text="What it was made from, if that makes just one.")
    model_text = models.TextField(blank=True, help_text="As the model last wrote it.")
    is_approved = models.BooleanField(default=False, help_text="Auto-approve wrote it, and it is untouched since.")
    is_private = models.BooleanField(
        default=False, db_default=False, help_text="Drawn from a private repository, so no shared model may see it."
    )

    author = models.ForeignKey(Member, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    editor = models.ForeignKey(
        Member, null=True, blank=True, on_delete=models.SET_NULL, related_name="+", help_text="Who last changed it."
    )

    reply_url = models.URLField(max_length=1000, blank=True, help_text="The post that it answers.")
    source_article = models.TextField(blank=True, help_text="What it is about, as an item has it.")
    source_version = models.TextField(blank=True, help_text="On X, the id of that post as it was read.")
    source_author = models.TextField(blank=True, help_text="On X, the id of that post's author.")
    source_url = models.URLField(max_length=1000, blank=True)
    source_text = models.TextField(blank=True)
    quote = models.CharField(max_length=6, choices=Quote, default=Quote.NONE)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["chat", "origin_key"], condition=~Q(origin_key=""), name="make_a_draft_once"
            ),
        ]
        indexes = [models.Index(fields=["chat", "source_article"], name="draft_source")]

    def __str__(self) -> str:
        return f"Draft {self.pk}"

    @property
    def chosen(self) -> list["Delivery"]:
        return [delivery for delivery in self.deliveries.all() if delivery.is_chosen]

    @property
    def status(self) -> Status:
        statuses = {delivery.status for delivery in self.chosen}
        statuses = statuses or {self.Status.DELETED if self.deleted_at else self.Status.DRAFT}
        first = next(status for status in self.Status if status in statuses)
        return self.Status.APPROVED if self.is_approved and first == self.Status.DRAFT else first

    @property
    def scheduled_at(self) -> datetime | None:
        """Its next time, and when none is left, its first."""
        deliveries = [each for each in self.chosen if each.status in self.QUEUED] or self.chosen
        return min((each.scheduled_at for each in deliveries if each.scheduled_at), default=None)

    @property
    def published_at(self) -> datetime | None:
        return min((each.published_at for each in self.chosen if each.published_at), default=None)

    @property
    def approvers(self) -> list[Member]:
        """Those whose consent to it still stands, or stood when it went out."""
        standing = (each for each in self.chosen if each.consent_revision == each.revision)
        return list(dict.fromkeys(each.approver for each in standing if each.approver))

    @property
    def is_answer(self) -> bool:
        """Whether it replies to its source. A follow-up replies to the user's own post, and has no source."""
        return bool(self.reply_url and self.source_url)

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts.all())


class Part(TenantOwned):
    """One post of a thread: a draft's as it was written, or a delivery's as it was frozen at consent."""

    draft = models.ForeignKey(Draft, null=True, blank=True, on_delete=models.CASCADE, related_name="parts")
    delivery = models.ForeignKey("Delivery", null=True, blank=True, on_delete=models.CASCADE, related_name="parts")
    position = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True)
    remote_id = models.CharField(max_length=500, blank=True, help_text="Set once it is out.")
    remote_ref = models.JSONField(default=dict, blank=True, help_text="What else its network needs to name it.")
    url = models.URLField(max_length=1000, blank=True)
    removed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["draft", "position"], name="one_part_a_position"),
            models.UniqueConstraint(fields=["delivery", "position"], name="one_frozen_part_a_position"),
            models.CheckConstraint(
                condition=Q(draft__isnull=False, delivery=None, remote_id="") | Q(draft=None, delivery__isnull=False),
                name="only_a_delivery_goes_out",
            ),
        ]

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
        """With its link. Of a frozen part, this is exactly what is sent."""
        owner = self.delivery or self.draft
        if self.position == 0 and owner and owner.quote == Draft.Quote.LINK:
            draft = owner if isinstance(owner, Draft) else owner.draft
            return f"{self.text} {draft.source_url}".lstrip()
        return self.text


def media_path(media: "Media", name: str) -> str:
    return f"{media.chat_id}/{uuid.uuid4().hex}{PurePath(name).suffix}"


class Media(TenantOwned):
    class Kind(models.TextChoices):
        IMAGE = "image"
        GIF = "gif", "GIF"
        VIDEO = "video"

    part = models.ForeignKey(Part, null=True, blank=True, on_delete=models.CASCADE, related_name="media")
    removed_from = models.ForeignKey(
        Draft, null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="Set while no part has it."
    )
    file = models.FileField(upload_to=media_path)
    kind = models.CharField(max_length=5, choices=Kind)
    mime = models.CharField(max_length=32)
    size = models.PositiveBigIntegerField()
    width = models.PositiveIntegerField(default=0, help_text="0 if it is not known.")
    height = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0, help_text="How long a video lasts. 0 if it is not known.")
    frames = models.PositiveIntegerField(default=0, help_text="Of a video or a GIF. 0 if it is not known.")
    alt_text = models.TextField(blank=True)
    is_generated = models.BooleanField(default=False, help_text="Disclosed to X as made with AI.")
    telegram_file_id = models.CharField(max_length=200, blank=True)

    fitted_from = models.ForeignKey("self", null=True, blank=True, on_delete=models.CASCADE, related_name="fittings")
    fitted_for = models.TextField(blank=True, help_text="The network and server that get this file in its place.")
    unfit = models.JSONField(default=dict, blank=True, help_text="Why a server cannot have it.")

    uploaded_to = models.ForeignKey(Connection, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    upload_id = models.CharField(max_length=200, blank=True)
    upload_data = models.JSONField(default=dict, blank=True)
    upload_expires_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "media"

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def fps(self) -> float:
        return round(self.frames / self.seconds, 1) if self.seconds else 0

    @cached_property
    def new_fittings(self) -> list["Media"]:
        """Those that are in storage, and wait for this row to be saved."""
        return []


class Version(TenantOwned):
    """What a draft said and showed before a change."""

    draft = models.ForeignKey(Draft, on_delete=models.CASCADE, related_name="versions")
    delivery = models.ForeignKey(
        "Delivery", null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="If it alone changed."
    )
    content = models.JSONField()
    is_undone = models.BooleanField(default=False, help_text="Undo replaced it, so Redo brings it back.")
    replaced_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Version {self.pk}"
