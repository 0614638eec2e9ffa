"""Subscribing to events, and writing down a delivery for each in the transaction that caused it."""

import base64
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address

from django.conf import settings
from django.dispatch import receiver

from contentbot.api.models import ApiToken, Webhook, WebhookDelivery
from tenants import events, problems
from tenants.clients.errors import Refused
from tenants.clients.web import addresses
from tenants.clients.web.guarded import parse_address
from tenants.errors import InvalidInput
from tenants.keys.keytext import WEBHOOK_SECRET_PREFIX
from tenants.models import Problem

MAX_WEBHOOKS = 10
RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360, 720)]


def subscribe(token: ApiToken, url: str, wanted: Sequence[str]) -> Webhook:
    webhooks = Webhook.objects.for_chat(token.chat_id)
    if webhooks.count() >= MAX_WEBHOOKS:
        raise InvalidInput(f"There are {MAX_WEBHOOKS} webhooks already, which is the limit. Remove one first.")
    secret = WEBHOOK_SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    sealed = Webhook.seal(token.chat_id, {"url": url, "secret": secret})
    return webhooks.create(token=token, host=_host_of(url), events=sorted(set(wanted)), sealed=sealed)


def unsubscribe(webhook: Webhook) -> None:
    problems.end(webhook.chat_id, Problem.Kind.WEBHOOK, webhook.pk)
    webhook.delete()


@receiver(events.happened)
def _queue(*, chat_id: int, event: str, subject_ids: Sequence[int], **_: object) -> None:
    # Locked, because one that was deleted meanwhile would fail the caller's whole transaction.
    listening = Webhook.objects.for_chat(chat_id).order_by("pk").select_for_update(no_key=True)
    WebhookDelivery.objects.for_chat(chat_id).bulk_create(
        WebhookDelivery(webhook_id=webhook_id, event=event, subject_id=subject_id)
        for webhook_id, wanted in listening.values_list("pk", "events")
        if event in wanted
        for subject_id in subject_ids
    )


def _host_of(url: str) -> str:
    """Refuse what could plainly never be delivered. The guarded client judges the address again at each try."""
    try:
        address = parse_address(url)
    except Refused as error:
        raise InvalidInput(str(error)) from None
    host = address.raw_host.decode()[:300]
    if addresses.Allowed(settings.ALLOW_PRIVATE_HOSTS).has(host):
        return host
    with suppress(ValueError):
        if not addresses.is_public(ip_address(host)):
            raise InvalidInput(f"{host} is not a public address. The operator can allow it in ALLOW_PRIVATE_HOSTS.")
    if address.scheme != "https":
        raise InvalidInput("A webhook needs an https address, unless its host is in ALLOW_PRIVATE_HOSTS.")
    return host
