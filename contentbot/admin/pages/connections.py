"""The accounts that users publish to."""

from django.contrib import admin
from django.db.models import Q

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, moment, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from tenants.models import Connection

_CONNECTED = Q(disconnected_at=None)


@admin.register(Connection, site=site)
class ConnectionPage(OwnedPage[Connection]):
    list_display = (
        "__str__",
        user,
        column("connected", "connected_at", moment),
        column("disconnected", "disconnected_at", moment),
    )
    list_filter = (one_of("state", {"connected": _CONNECTED, "disconnected": ~_CONNECTED}), "network")
    search_fields = ("handle", "server", "remote_id")
