"""The record of a cycle. It sits below both `cron`, which writes it, and `bot`, which shows it."""

from django.db import models

from tenants.scoping import TenantOwned


class CycleRun(TenantOwned):
    """One user's share of one cycle. It has no steps if nothing was new, so that they needed no job."""

    started_at = models.DateTimeField(db_index=True)
    seconds = models.FloatField()
    ok = models.BooleanField()
    steps = models.JSONField(help_text="Each step's name, status, count, error and seconds.")

    class Meta:
        app_label = "cron"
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
