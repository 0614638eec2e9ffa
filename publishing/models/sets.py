from django.db import models

from tenants.scoping import TenantOwned

MAX_SET_NAME = 30


class AccountSet(TenantOwned):
    """Accounts that a user has named, so that a draft can be switched to them in one tap."""

    name = models.CharField(max_length=MAX_SET_NAME)
    accounts = models.JSONField(default=list, blank=True, help_text="The ids of its connections.")
    is_default = models.BooleanField(default=False, help_text="The user's default accounts follow it.")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["chat", "name"], name="one_set_a_name")]

    def __str__(self) -> str:
        return self.name
