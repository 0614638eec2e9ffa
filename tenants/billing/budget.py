"""Keeping within the month's budget, which stops polling, and the operator's cap, which stops all spending on X."""

from collections import Counter
from decimal import Decimal

from django.conf import settings
from django.utils.functional import cached_property

from tenants.billing import ledger
from tenants.clients.errors import NeedsUser, Reason
from tenants.clients.llm.prices import GUESS, Tariff
from tenants.clients.x.client import MIN_PAGE
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.problems import clear_problems, forget_problems, report_problem, service_problems

WARN_AT = Decimal("0.8")
# Set aside with each post read, since a post once fetched is always scored.
SCORING_MARGIN = Decimal("0.0005")
# In a day, one account may use this share of what is left, so it can never use up the month.
DAILY_SHARE = Decimal("0.03")
MIN_DAILY_POSTS = 10

WARNING = "budget_warning"
REACHED = "budget_reached"
UNPRICED = "model_price"


def require_within_cap(tenant: Tenant, dollars: Decimal, *, is_this_month: bool = True) -> None:
    """Users may go past their own budget by asking. The operator's money is not theirs to spend."""
    if (cap := tenant.operators_cap) is None:
        return
    spent = ledger.total(ledger.this_month(tenant.chat_id).filter(service="x")) if is_this_month else 0
    if spent + dollars > cap:
        raise InvalidInput(f"That would go past the ${cap:.2f} a month that this bot’s operator allows you on X.")


def require_allowance(tenant: Tenant) -> None:
    """A team that the operator did not invite may spend none of their money, until they give it a cap."""
    if tenant.is_team and tenant.budget_cap == 0:
        raise NeedsUser(
            "That is paid for by this bot’s operator, who has given this team no allowance. "
            "Ask them for one, or use keys of the team’s own.",
            Reason.MODEL_CREDITS,
        )


class OverBudget(Exception):
    """The budget does not cover a model call that nobody asked for."""


def tariff_of(tenant: Tenant) -> Tariff:
    """Of the shared model if they chose it, or else of their own server."""
    if tenant.model_choice == Tenant.ModelChoice.SHARED:
        return Tariff(settings.SHARED_MODEL_URL, settings.SHARED_MODEL_NAME, settings.SHARED_MODEL_PRICE)
    return Tariff(tenant.model_url, tenant.model_name, tenant.model_price)


def has_priced_model(tenant: Tenant) -> bool:
    if tenant.model_choice == Tenant.ModelChoice.GEMINI:
        return True
    tariff = tariff_of(tenant)
    return bool(tariff.cost(1, 1) or ledger.last_rate(tenant.chat_id, tariff.model))


def ask_for_price(tenant: Tenant) -> None:
    """Once, for a model whose cost had to be guessed."""
    is_shared = tenant.model_choice == Tenant.ModelChoice.SHARED
    message = (
        f"The price of {'the shared model' if is_shared else tenant.model_name} is not known, so the budget counts it "
        f"high: ${GUESS.tokens_in} for a million tokens in and ${GUESS.tokens_out} out."
    )
    if is_shared:
        message += " This bot’s operator can give its price in SHARED_MODEL_PRICE."
    report_problem(tenant.chat_id, UNPRICED, activity=UNPRICED, message=message)


def require_shared_model_within_cap(tenant: Tenant) -> None:
    """Its bill is the operator's, so a user cannot lift this by raising their budget or by asking."""
    if tenant.model_choice != Tenant.ModelChoice.SHARED:
        return
    cap = settings.SHARED_MODEL_CAP
    if tenant.is_team and tenant.budget_cap is not None and has_priced_model(tenant):
        require_allowance(tenant)
        cap = min(cap, tenant.budget_cap)
    charges = ledger.this_month(tenant.chat_id).filter(service="model", item=settings.SHARED_MODEL_NAME[:100])
    if (spent := ledger.total(charges)) and spent >= cap:
        raise NeedsUser(
            f"You have used the ${cap:.2f} a month of the shared model that this bot’s operator allows. "
            "Choose another model in /settings, or wait for next month.",
            Reason.MODEL_CREDITS,
        )


def can_pay_model(tenant: Tenant, *, held_back: Decimal = Decimal(0)) -> bool:
    """Whether the model may be used unasked: there is budget left, or it has no price."""
    spent = ledger.total(ledger.this_month(tenant.chat_id))
    return _left(tenant, spent + held_back) > 0 or not has_priced_model(tenant)


def warn_if_near_limit(tenant: Tenant) -> None:
    """For spending outside a poll."""
    _warn(tenant, ledger.total(ledger.this_month(tenant.chat_id)), _told(tenant.chat_id))


def _left(tenant: Tenant, committed: Decimal) -> Decimal:
    """After a restore there is nothing to spend until the user says so: they may have left since the backup."""
    return Decimal(0) if tenant.restored_at else max(Decimal(0), tenant.monthly_limit - committed)


def _told(chat_id: int) -> set[str]:
    return {problem.reason for problem in service_problems(chat_id)}


def _warn(tenant: Tenant, spent: Decimal, told: set[str]) -> None:
    if spent < tenant.monthly_limit * WARN_AT:
        if WARNING in told:
            forget_problems(tenant.chat_id, activity=WARNING)
    elif told.isdisjoint({WARNING, REACHED}):
        report_problem(tenant.chat_id, WARNING, activity=WARNING)


class Allowance:
    """A number of posts, reserved before any is read. Pages are taken from it and the unused part given back."""

    def __init__(self, tenant: Tenant, *, held_back: Decimal = Decimal(0)) -> None:
        self._tenant, self._held_back = tenant, held_back
        self._price = ledger.x_price("post_read")
        self._taken: Counter[str] = Counter()

    @cached_property
    def dollars(self) -> Decimal:
        return _left(self._tenant, self._spent + self._held_back)

    @property
    def is_spent(self) -> bool:
        return self._posts < MIN_PAGE

    def is_paced(self, source_key: str) -> bool:
        return self._left_today(source_key) < MIN_PAGE

    def take(self, source_key: str, *, most: int, least: int) -> int:
        """A page size between the two, or 0 if not even the smallest page can be paid for."""
        size = min(max(most, least), self._posts, self._left_today(source_key))
        if size < least:
            return 0
        self.give_back(source_key, -size)
        return size

    def give_back(self, source_key: str, unused: int) -> None:
        self._taken[source_key] -= unused

    def tell_user(self, *, has_problems: bool = True) -> None:
        """Once at 80%, once at the limit, and once when watching can go on."""
        if self._tenant.restored_at:
            return
        chat_id = self._tenant.chat_id
        told = _told(chat_id) if has_problems else set()
        if self.is_spent and REACHED not in told:
            report_problem(chat_id, REACHED, activity=REACHED)
            told.add(REACHED)
        elif not self.is_spent and REACHED in told:
            clear_problems(chat_id, activity=REACHED)
        _warn(self._tenant, self._spent + self._taken.total() * self._price, told)

    @cached_property
    def _month(self) -> dict[str, tuple[Decimal, int]]:
        """Read when first needed, which for someone who pays for nothing is never."""
        return {key: (dollars, today) for key, dollars, today in ledger.month_by_source(self._tenant.chat_id)}

    @property
    def _spent(self) -> Decimal:
        return sum((dollars for dollars, _ in self._month.values()), Decimal(0))

    @property
    def _posts(self) -> int:
        return int(self.dollars / (self._price + SCORING_MARGIN)) - self._taken.total()

    def _left_today(self, source_key: str) -> int:
        _, read_before = self._month.get(source_key, (0, 0))
        share = max(MIN_DAILY_POSTS, int(self.dollars * DAILY_SHARE / self._price))
        return share - read_before - self._taken[source_key]


def left_under_cap(tenant: Tenant) -> Decimal | None:
    """What the user may still spend on the operator's X app this month. None if they have their own."""
    if (cap := tenant.operators_cap) is None:
        return None
    return cap - ledger.total(ledger.this_month(tenant.chat_id).filter(service="x"))
