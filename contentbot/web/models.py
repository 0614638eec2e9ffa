from django.db import models
from django.utils import timezone

from contentbot.jobs.models import Job
from tenants.keys.sealing import Sealed
from tenants.scoping import TenantOwned


class WebSession(TenantOwned):
    """One person's browser, open on their own chat or on a team's. It begins as a link, which signing in spends."""

    user_id = models.BigIntegerField("Telegram user", db_index=True)
    digest = models.CharField(max_length=64, unique=True, help_text="Of the link's secret, and then of the cookie's.")
    signed_in_at = models.DateTimeField(null=True, blank=True, help_text="Empty while it is a link.")
    expires_at = models.DateTimeField(db_index=True)
    note = models.JSONField(default=dict, blank=True, help_text="What the next page says of the last change.")
    typing = models.CharField(max_length=100, blank=True, help_text="The editor that saved last, and what it made.")
    saved = models.CharField(max_length=32, blank=True, help_text="Names typed words that the browser may now drop.")

    def __str__(self) -> str:
        return f"{'Session' if self.signed_in_at else 'Link'} {self.pk}"

    def change(self, **fields: object) -> None:
        """Write only these fields, and nothing if the session has just been ended."""
        WebSession.objects.for_chat(self.chat_id).filter(pk=self.pk).update(**fields)
        vars(self).update(fields)


class WebJob(TenantOwned, Sealed):
    """Slow work that a page is waiting for. What came of it is sealed, since it may name a private feed."""

    sealed_as = "WebJob"

    job = models.OneToOneField(Job, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    user_id = models.BigIntegerField("Telegram user")
    name = models.CharField(max_length=50)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Web job {self.pk}"
