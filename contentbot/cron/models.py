from datetime import timedelta

from django.db import models
from django.utils import timezone

from contentbot.cycle_runs import CycleRun as CycleRun

# How far ahead another host's clock may be. A time beyond that was written before a correction.
CLOCK_SKEW = timedelta(seconds=5)


class Heartbeat(models.Model):
    """When one running copy of a worker last showed that it was working."""

    part = models.CharField(max_length=20)
    process = models.CharField(max_length=300, help_text="Its host and process id.")
    beat_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "process"], name="one_heartbeat_a_process")]

    def __str__(self) -> str:
        return f"{self.part} on {self.process}"


class Alert(models.Model):
    """Trouble with the cycles as a whole. The row goes when the operator has heard that it is over."""

    class Kind(models.TextChoices):
        STOPPED = "stopped"
        OVERRUN = "overrun"

    kind = models.CharField(max_length=8, choices=Kind, primary_key=True)
    seen_at = models.DateTimeField()
    is_told = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.kind

    @classmethod
    def note(cls, kind: str) -> None:
        cls.objects.update_or_create(kind=kind, defaults={"seen_at": timezone.now()})
