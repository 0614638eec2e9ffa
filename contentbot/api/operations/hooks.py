"""A token's own webhooks."""

from django.db.models import QuerySet

from contentbot.api import inputs, outputs, presenting, tokens, webhooks
from contentbot.api.models import ApiToken, Webhook


def list_webhooks(token: ApiToken, paging: inputs.Paging) -> outputs.Page[outputs.Webhook]:
    return presenting.page(_own(token).order_by("pk"), paging, presenting.webhook)


def add_webhook(token: ApiToken, asked: inputs.NewWebhook) -> outputs.WebhookWithSecret:
    webhook = webhooks.subscribe(token, asked.url, asked.events)
    return outputs.WebhookWithSecret(**dict(presenting.webhook(webhook)), secret=webhook.unseal()["secret"])


def remove_webhook(token: ApiToken, webhook_id: int) -> None:
    with tokens.writing(token):
        webhooks.unsubscribe(_own(token).select_for_update().get(pk=webhook_id))


def _own(token: ApiToken) -> QuerySet[Webhook]:
    return Webhook.objects.for_chat(token.chat_id).filter(token=token)
