from django.db import models
from django.utils import timezone

from tenants.keys.sealing import Sealed
from tenants.models import Notice
from tenants.scoping import TenantOwned


class Job(TenantOwned, Sealed):
    """The row goes when the work is done. Its arguments are sealed, since they may hold a key."""

    sealed_as = "Job"

    class Door(models.TextChoices):
        CHAT = "chat"
        API = "api", "API"
        WEB = "web", "Web app"

    door = models.CharField(max_length=10, choices=Door, default=Door.CHAT, help_text="Where it was asked for.")
    name = models.CharField(max_length=50)
    progress = models.ForeignKey(Notice, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["chat"], condition=models.Q(started_at__isnull=False), name="one_running_job_a_user"
            )
        ]

    def __str__(self) -> str:
        return self.name
