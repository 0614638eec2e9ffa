"""Who is signed in to the web app, and what their pages are waiting for."""

from django.contrib import admin
from django.db.models import Q
from django.utils import timezone

from contentbot.admin.actions import row_action
from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, moment, named, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from contentbot.web.models import WebJob, WebSession


@row_action("End", done="Ended", applies=lambda session: session.expires_at > timezone.now())
def end(session: WebSession) -> None:
    session.change(expires_at=timezone.now())


@admin.register(WebSession, site=site)
class WebSessionPage(OwnedPage[WebSession]):
    list_display = (
        named("session"),
        user,
        column("signed in", "signed_in_at", moment),
        column("ends", "expires_at", moment),
    )
    list_filter = (one_of("kind", {"session": ~Q(signed_in_at=None), "link": Q(signed_in_at=None)}),)
    search_fields = ("chat__name",)
    hidden_fields = ("digest", "note", "typing", "saved")
    actions = (end,)


@admin.register(WebJob, site=site)
class WebJobPage(OwnedPage[WebJob]):
    list_display = ("name", user, column("created", "created_at", moment))
    list_filter = ("created_at",)
    search_fields = ("name",)
    hidden_fields = ("sealed",)
