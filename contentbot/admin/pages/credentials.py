"""Which keys are stored. The keys themselves are set on the user's page."""

from django.contrib import admin
from django.db.models import Q

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, moment, user
from contentbot.admin.filters import one_of
from contentbot.admin.site import site
from tenants.context import KEY_NAMES, MODEL_KEY
from tenants.models import Credential

_NAMES = dict.fromkeys(name.split("_")[0].lower() for name in (*KEY_NAMES, MODEL_KEY))
SERVICES = {name: Q(name__istartswith=name) | Q(connection__network=name) for name in _NAMES}


@admin.register(Credential, site=site)
class CredentialPage(OwnedPage[Credential]):
    change_form_template = "admin/contentbot/credential.html"
    list_display = ("name", user, column("saved", "saved_at", moment))
    list_filter = (one_of("service", SERVICES), "saved_at")
    search_fields = ("name",)
    hidden_fields = ("sealed",)
