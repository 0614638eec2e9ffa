"""Telling the user, by writing rows. Call these in the transaction that makes the change."""

from tenants.models import Notice


def notify(chat_id: int, kind: str, /, **data: object) -> Notice:
    return Notice.objects.for_chat(chat_id).create(kind=kind, data=data)
