"""Erasing a user. What they cost the operator this month is kept as one sum, under a keyed hash."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, transaction
from django.db.models import QuerySet, Sum
from django.utils.crypto import salted_hmac

from tenants.billing import ledger
from tenants.clients.meter import Usage
from tenants.models import Charge, ErasedSpend, Tenant
from tenants.teams.members import forget_everywhere


@transaction.atomic
def erase(tenant: Tenant) -> None:
    on_x = ledger.this_month(tenant.chat_id).filter(service="x")
    if not tenant.on_operator_app:
        on_x = on_x.filter(day__lte=tenant.left_operator_app_on) if tenant.left_operator_app_on else on_x.none()
    _keep(tenant, ledger.total(on_x))
    forget_everywhere(tenant.chat_id)
    tenant.delete()


def record_even_if_erased(tenant: Tenant, usage: Sequence[Usage]) -> None:
    """Record what a job spent. If its user was erased meanwhile, the operator's part joins their sum."""
    with unless_erased(tenant.chat_id):
        ledger.record(tenant.chat_id, usage)
        return
    if tenant.on_operator_app:
        _keep(tenant, sum((ledger.x_price(used.item) for used in usage if used.service == "x"), Decimal(0)))


def restore_spend(tenant: Tenant) -> None:
    """Charge a user who is back on the operator's app with what they spent there before being erased this month."""
    for kept in _this_month().filter(digest=_digest(tenant.chat_id)).select_for_update():
        charges = Charge.objects.for_chat(tenant.chat_id)
        charges.create(day=ledger.today(), service="x", item="before_erasure", dollars=kept.dollars)
        if tenant.budget_cap is None:
            tenant.change(budget_cap=kept.budget_cap)
        kept.delete()


def spent_by_erased_users() -> Decimal:
    return _this_month().aggregate(total=Sum("dollars", default=Decimal(0)))["total"]


@contextmanager
def unless_erased(chat_id: int) -> Iterator[None]:
    """End the block quietly if it fails because the user's rows have gone from under it."""
    try:
        yield
    except (ObjectDoesNotExist, DatabaseError):
        if Tenant.objects.filter(pk=chat_id).exists():
            raise


def _keep(tenant: Tenant, dollars: Decimal) -> None:
    if dollars:
        month, digest = ledger.today().replace(day=1), _digest(tenant.chat_id)
        ErasedSpend.objects.create(month=month, digest=digest, dollars=dollars, budget_cap=tenant.budget_cap)


def _this_month() -> QuerySet[ErasedSpend]:
    return ErasedSpend.objects.filter(month=ledger.today().replace(day=1))


def _digest(chat_id: int) -> str:
    return salted_hmac("erased user", f"{ledger.today():%Y-%m} {chat_id}", algorithm="sha256").hexdigest()
