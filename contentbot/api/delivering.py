"""Sending webhooks, at least once each, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import logging

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from contentbot.api import presenting
from contentbot.api.models import Webhook, WebhookDelivery
from contentbot.api.webhooks import RETRY_AFTER
from tenants import problems
from tenants.clients.errors import ServiceError
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient
from tenants.events import Event
from tenants.keys.encryption import CannotDecrypt
from tenants.keys.keytext import WEBHOOK_SECRET_PREFIX
from tenants.models import Problem
from tenants.outbox import notify

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
_AT_ONCE = 200
_SUBJECTS = {Event.PUBLISHED: presenting.published, Event.HELD: presenting.held, Event.DIGEST: presenting.digest}


def chats_with_deliveries() -> list[int]:
    return list(_due(WebhookDelivery.unscoped.all()).values_list("chat_id", flat=True).distinct()[:_AT_ONCE])


def deliver_next(chat_id: int) -> bool:
    """Try one of the user's due deliveries, and say whether there was one. A dead address goes behind the others."""
    deliveries = WebhookDelivery.objects.for_chat(chat_id)
    delivery = (
        _due(deliveries).select_related("webhook", "chat").order_by("webhook__last_error", "due_at", "pk").first()
    )
    if delivery is None:
        return False
    # The claim books the retry, so a process that dies here loses nothing.
    row, is_last = deliveries.filter(pk=delivery.pk), delivery.tries >= len(RETRY_AFTER)
    retry_at = timezone.now() + RETRY_AFTER[0 if is_last else delivery.tries]
    if not row.filter(tries=delivery.tries).update(tries=delivery.tries + 1, due_at=retry_at):
        return True
    try:
        body = _body(delivery)
    except ObjectDoesNotExist:
        row.update(status=WebhookDelivery.Status.DROPPED)
        return True
    error = _send(delivery, body)
    webhook = Webhook.objects.for_chat(chat_id).filter(pk=delivery.webhook_id)
    with transaction.atomic():
        if not error:
            if webhook.exclude(last_error="").update(last_error=""):
                problems.end(chat_id, Problem.Kind.WEBHOOK, delivery.webhook_id)
            row.update(status=WebhookDelivery.Status.SENT, error="")
            return True
        logger.info("chat=%s webhook=%s failed: %s", chat_id, delivery.webhook_id, error)
        is_still_there = webhook.update(last_error=error)
        row.update(status=WebhookDelivery.Status.FAILED if is_last else WebhookDelivery.Status.PENDING, error=error)
        if is_last and is_still_there:
            host = delivery.webhook.host
            problem = problems.note(chat_id, Problem.Kind.WEBHOOK, delivery.webhook_id, about=host, message=error)
            if problems.is_news(problem):
                notify(chat_id, "webhook_failing", host=host, error=error)
    return True


def _due(deliveries: QuerySet[WebhookDelivery]) -> QuerySet[WebhookDelivery]:
    due = deliveries.filter(status=WebhookDelivery.Status.PENDING, due_at__lte=timezone.now())
    return due.filter(chat__is_active=True, webhook__token__is_suspended=False)


def _body(delivery: WebhookDelivery) -> bytes:
    data = _SUBJECTS[Event(delivery.event)](delivery.chat, delivery.subject_id).model_dump(mode="json")
    return json.dumps({"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": data}).encode()


def _send(delivery: WebhookDelivery, body: bytes) -> str:
    """Make the request, and return why it failed, if it did."""
    web = GuardedClient(
        allowed=settings.ALLOW_PRIVATE_HOSTS, timeout=TIMEOUT_SECONDS, deadline=Deadline(2 * TIMEOUT_SECONDS)
    )
    try:
        target = delivery.webhook.unseal()
        headers = _signed(body, message_id=f"msg_{delivery.uuid.hex}", secret=target["secret"])
        reply = web.send("POST", target["url"], is_secret=True, headers=headers, content=body)
    except (ServiceError, CannotDecrypt) as error:
        return str(error)
    return "" if reply.is_success else f"{delivery.webhook.host} answered {reply.status}."


def _signed(body: bytes, *, message_id: str, secret: str) -> dict[str, str]:
    timestamp = str(int(timezone.now().timestamp()))
    key = base64.b64decode(secret.removeprefix(WEBHOOK_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
