"""Whether each of a user's sources is being read, and if not, why. Judged from how things are now."""

from decimal import Decimal
from enum import StrEnum, auto

from django.utils.functional import cached_property

from tenants.billing.budget import Allowance, can_pay_model
from tenants.context import X_NOT_CONNECTED
from tenants.llm.model_choice import has_model
from tenants.models import Tenant
from tenants.problems import service_problems
from twitter.models import Source
from twitter.polling.readers import is_billed
from twitter.polling.storing import told_unreadable
from twitter.ranking.scoring import is_scoring_stuck


class Halt(StrEnum):
    """Why a source is not being read."""

    MUTED = auto()
    PAUSED = auto()  # the user is
    RESTORED = auto()  # and the user has not said to carry on
    X_NEEDS_USER = auto()
    AWAITS_SCORING = auto()
    OVER_BUDGET = auto()
    UNREADABLE = auto()
    PACED = auto()


class Reading:
    def __init__(self, tenant: Tenant, *, held_back: Decimal) -> None:
        self._tenant = tenant
        self.held_back = held_back

    def halt_of(self, source: Source) -> Halt | None:
        if source.is_paused:
            return Halt.MUTED
        if not self._tenant.is_working:
            return Halt.PAUSED
        # A suspension outlasts whatever else is in the way.
        if is_billed(source) and not (source.last_error and source.pk in self._unreadable):
            if self.x_halt:
                return self.x_halt
            if self._allowance.is_paced(source.key):
                return Halt.PACED
        return Halt.UNREADABLE if source.last_error else None

    @cached_property
    def x_halt(self) -> Halt | None:
        """What stops the reading of every account on X."""
        if self._tenant.restored_at:
            return Halt.RESTORED
        if self.x_error:
            return Halt.X_NEEDS_USER
        if is_scoring_stuck(self._tenant.chat_id) and has_model(self._tenant):
            return Halt.AWAITS_SCORING
        return Halt.OVER_BUDGET if self._allowance.is_spent else None

    @cached_property
    def x_error(self) -> str:
        if self._tenant.x_reader is None:
            return X_NOT_CONNECTED
        problem = service_problems(self._tenant.chat_id).filter(activity="polling").last()
        return problem.message if problem else ""

    @cached_property
    def is_model_over_budget(self) -> bool:
        return has_model(self._tenant) and not can_pay_model(self._tenant, held_back=self.held_back)

    @cached_property
    def _unreadable(self) -> set[int]:
        return told_unreadable(self._tenant.chat_id)

    @cached_property
    def _allowance(self) -> Allowance:
        return Allowance(self._tenant, held_back=self.held_back)
