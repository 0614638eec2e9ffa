from django.contrib import admin

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import column, user
from contentbot.admin.site import site
from tenants.models import Charge


@admin.register(Charge, site=site)
class ChargePage(OwnedPage[Charge]):
    list_display = ("item", user, "day", "service", "tokens", column("cost", "dollars", "${:.6f}".format))
    list_filter = ("service", "day")
    search_fields = ("item", "object_key")
