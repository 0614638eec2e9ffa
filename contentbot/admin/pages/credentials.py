"""Which keys are stored, and what is wrong with them. The keys themselves are set on the user's page."""

from django.contrib import admin
from django.db.models import Q

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, excerpt, moment, named, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from contentbot.admin.troubles import STALLED, to_fix
from tenants.billing.budget import WARNING
from tenants.context import KEY_NAMES, MODEL_KEY
from tenants.models import Credential, Problem, Stall

_NAMES = dict.fromkeys(name.split("_")[0].lower() for name in (*KEY_NAMES, MODEL_KEY))
SERVICES = {name: Q(name__istartswith=name) | Q(connection__network=name) for name in _NAMES}


@admin.register(Credential, site=site)
class CredentialPage(OwnedPage[Credential]):
    change_form_template = "admin/contentbot/credential.html"
    list_display = ("name", user, column("saved", "saved_at", moment))
    list_filter = (one_of("service", SERVICES), "saved_at")
    search_fields = ("name",)
    hidden_fields = ("sealed",)


@admin.register(Problem, site=site)
class ProblemPage(OwnedPage[Problem]):
    list_display = (named("problem"), user, column("message", "message", excerpt), column("since", "since", moment))
    list_filter = (one_of("state", {"to fix": to_fix, "warning": Q(reason=WARNING)}), "reason", "since")
    search_fields = ("reason", "message")


@admin.register(Stall, site=site)
class StallPage(OwnedPage[Stall]):
    list_display = (
        named("stall"),
        user,
        "is_told",
        column("cause", "cause", excerpt),
        column("since", "since", moment),
    )
    list_filter = (one_of("state", {"stalled": STALLED}), "kind", "is_told", "since")
    search_fields = ("kind", "cause")
