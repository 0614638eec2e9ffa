from django.contrib import admin

from contentbot.admin.base import OwnedPage, Page
from contentbot.admin.columns import column, user
from contentbot.admin.site import site
from tenants.models import Charge, ErasedSpend


@admin.register(Charge, site=site)
class ChargePage(OwnedPage[Charge]):
    list_display = ("item", user, "day", "service", "tokens", column("cost", "dollars", "${:.6f}".format))
    list_filter = ("service", "day")
    search_fields = ("item", "object_key")


@admin.register(ErasedSpend, site=site)
class ErasedSpendPage(Page[ErasedSpend]):
    list_display = ("month", column("cost", "dollars", "${:.6f}".format), "budget_cap")
    list_filter = ("month",)
    search_fields = ("month",)
    hidden_fields = ("digest",)
