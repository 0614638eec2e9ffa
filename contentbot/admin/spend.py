"""This month's estimated spend, for everyone and for one user."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Q, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from contentbot.admin import charts
from contentbot.admin.permissions import may_view, require
from publishing.results.spending import spending_of
from tenants.billing import ledger
from tenants.erasing import spent_by_erased_users
from tenants.errors import InvalidInput
from tenants.models import Charge, Tenant
from tenants.users import find_user, parse_chat_id

USERS_PER_PAGE = 50


@dataclass(frozen=True)
class UserSpend:
    chat_id: int
    total: Decimal
    gemini: Decimal  # and any other model
    projected: Decimal

    @property
    def x(self) -> Decimal:
        return self.total - self.gemini


def everyone(request: HttpRequest, site: admin.AdminSite) -> HttpResponse:
    require(may_view(request, Charge))
    spends, erased = _dearest_first(), spent_by_erased_users()
    page = Paginator(spends, USERS_PER_PAGE).get_page(request.GET.get("page"))
    users = Tenant.objects.in_bulk([spend.chat_id for spend in page])
    context = {
        "title": "Spend this month",
        "totals": {
            "gemini": sum(spend.gemini for spend in spends),
            **{name: erased + sum(getattr(spend, name) for spend in spends) for name in ("total", "x", "projected")},
        },
        "erased": erased,
        "chart": charts.spend(Charge.unscoped.all(), _days_so_far()),
        "page": page,
        "rows": [(users[spend.chat_id], spend) for spend in page if spend.chat_id in users],
    }
    return _render(request, site, "spend.html", context)


def one_user(request: HttpRequest, site: admin.AdminSite, chat_id: str) -> HttpResponse:
    require(may_view(request, Charge))
    try:
        tenant = find_user(parse_chat_id(chat_id))
    except InvalidInput as error:
        raise Http404(str(error)) from None
    context = {
        "title": f"Spend this month: {tenant}",
        "tenant": tenant,
        "spending": spending_of(tenant),
        "chart": charts.spend(Charge.objects.for_chat(tenant.chat_id), _days_so_far()),
    }
    return _render(request, site, "user_spend.html", context)


def _dearest_first() -> list[UserSpend]:
    by_user = Charge.unscoped.filter(day__gte=_days_so_far()[0]).values_list("chat_id")
    sums = by_user.annotate(total=Sum("dollars"), gemini=Sum("dollars", filter=~Q(service="x"), default=0))
    joined = dict(Tenant.objects.values_list("chat_id", "joined_at"))
    spends = [
        UserSpend(chat_id, total, gemini, ledger.projection(total, since=joined[chat_id].date()))
        for chat_id, total, gemini in sums
        if chat_id in joined
    ]
    return sorted(spends, key=lambda spend: (-spend.total, spend.chat_id))


def _days_so_far() -> list[date]:
    return charts.recent_days(ledger.today().day)


def _render(request: HttpRequest, site: admin.AdminSite, template: str, context: dict[str, Any]) -> HttpResponse:
    return TemplateResponse(request, f"admin/contentbot/{template}", site.each_context(request) | context)
