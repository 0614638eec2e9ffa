"""Forgetting old answers, jobs and deliveries, and tokens that were revoked long ago."""

from datetime import datetime

from contentbot.api.models import ApiJob, ApiToken, IdempotencyKey, WebhookDelivery
from tenants.purging import delete_in_batches


def purge(expired: datetime) -> None:
    delete_in_batches(
        IdempotencyKey.unscoped.filter(created_at__lt=expired),
        ApiJob.unscoped.filter(created_at__lt=expired, job=None).defer("upload"),
        WebhookDelivery.unscoped.filter(created_at__lt=expired),
        ApiToken.unscoped.filter(revoked_at__lt=expired),
    )
