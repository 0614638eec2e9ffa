from django.db import models
from django.utils import timezone

from tenants.scoping import TenantOwned


class CycleRun(TenantOwned):
    """One user's job in one cycle."""

    started_at = models.DateTimeField(db_index=True)
    seconds = models.FloatField()
    ok = models.BooleanField()
    steps = models.JSONField(help_text="Each step's name, status, count, error and seconds.")

    class Meta:
        verbose_name = "cycle"
        indexes = [models.Index(fields=["started_at"], condition=models.Q(ok=False), name="cycle_failed")]

    def __str__(self) -> str:
        return f"Cycle of {self.started_at:%Y-%m-%d %H:%M}"

    @property
    def errors(self) -> str:
        return " ".join(f"{step['name']}: {step['error']}" for step in self.steps if step["error"])

    def as_json(self) -> dict[str, object]:
        steps = [{key: step[key] for key in ("name", "status", "count", "error")} for step in self.steps]
        return {"chatId": self.chat_id, "ok": self.ok, "steps": steps}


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
