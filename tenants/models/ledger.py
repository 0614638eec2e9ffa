from django.db import models

from tenants.scoping import TenantOwned


class Charge(TenantOwned):
    """What one call or object is estimated to have cost."""

    day = models.DateField(help_text="In UTC, as X counts days.")
    service = models.CharField(max_length=8, choices=[("x", "X"), ("gemini", "Gemini"), ("model", "Other model")])
    item = models.CharField(max_length=100)
    object_key = models.CharField(max_length=32, null=True, blank=True)  # noqa: DJ001 - nulls never conflict
    source_key = models.CharField(max_length=32, blank=True, help_text="Of the source whose post was read.")
    tokens = models.PositiveIntegerField(default=0)
    tokens_out = models.PositiveIntegerField(default=0, help_text="Those of the tokens that the model wrote.")
    dollars = models.DecimalField(max_digits=14, decimal_places=8)
    is_guessed = models.BooleanField(default=False, help_text="The model's price was not known.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "day", "object_key"], name="x_bills_once_a_day")]
        # Both end in the amount, so that sums never touch the table.
        indexes = [
            models.Index(fields=["day", "dollars"], name="charge_day"),
            models.Index(fields=["chat", "day", "service", "dollars"], name="charge_chat_day"),
        ]

    def __str__(self) -> str:
        return f"{self.item} on {self.day}"


class ErasedSpend(models.Model):
    """What an erased user spent on the operator's X app. It is deleted when the month is over."""

    month = models.DateField()
    digest = models.CharField(max_length=64, help_text="A keyed hash of the month and the chat id.")
    dollars = models.DecimalField(max_digits=14, decimal_places=8)
    budget_cap = models.DecimalField(max_digits=8, decimal_places=2, null=True, blank=True)

    def __str__(self) -> str:
        return f"An erased user in {self.month:%B %Y}"
