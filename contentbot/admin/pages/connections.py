"""The accounts that users publish to."""

from django.contrib import admin
from django.db import transaction
from django.db.models import Q

from contentbot.admin.actions import row_action
from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, excerpt, moment, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from publishing.accounts import connecting
from publishing.models import AccountSet
from tenants.models import Connection
from tenants.outbox import notify

_CONNECTED = Q(disconnected_at=None)


@row_action("Disconnect", done="Disconnected", applies=lambda connection: connection.is_connected, most=1)
@transaction.atomic
def disconnect(connection: Connection) -> str:
    """Only connecting it again, with its secrets, undoes this."""
    returned = connecting.disconnect(connection.chat, connection.pk).back_to_drafts
    notify(connection.chat_id, "disconnected_by_operator", account=str(connection), returned=returned)
    return f"Scheduled posts that went back to drafts: {returned}."


@admin.register(Connection, site=site)
class ConnectionPage(OwnedPage[Connection]):
    list_display = (
        "__str__",
        user,
        column("connected", "connected_at", moment),
        column("queue stopped by", "stop_error", excerpt),
        column("disconnected", "disconnected_at", moment),
    )
    list_filter = (one_of("state", {"connected": _CONNECTED, "disconnected": ~_CONNECTED}), "network")
    actions = (disconnect,)
    search_fields = ("handle", "server", "remote_id")


@admin.register(AccountSet, site=site)
class AccountSetPage(OwnedPage[AccountSet]):
    list_display = ("name", user, "is_default")
    list_filter = ("is_default",)
    search_fields = ("name",)
