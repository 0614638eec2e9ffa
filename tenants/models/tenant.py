from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone as clock
from django.utils.functional import cached_property

from tenants.models.connections import Connection
from tenants.scoping import TenantOwned

MAX_PAGE_SIZE = 10
HANDLE_SHOWN = 50
_TASTE = frozenset({"interests", "language", "model_choice"})


def default_budget() -> Decimal:
    return settings.DEFAULT_MONTHLY_BUDGET


def is_working(prefix: str = "") -> models.Q:
    """Neither disabled, paused nor blocking the bot. From a row that a user owns, the prefix is `chat__`."""
    return models.Q((f"{prefix}is_active", True), (f"{prefix}paused_at", None), (f"{prefix}blocked_at", None))


class TenantQuerySet(models.QuerySet["Tenant"]):
    def working(self) -> "TenantQuerySet":
        return self.filter(is_working())


class Tenant(models.Model):
    """A person or a team, known for good by the id that their private chat or their group first had."""

    class ModelChoice(models.TextChoices):
        GEMINI = "gemini"
        OWN = "own", "Their own server"
        SHARED = "shared", "The shared model"
        NONE = "none"

    chat_id = models.BigIntegerField(primary_key=True)
    name = models.CharField(max_length=130, blank=True)
    handle = models.CharField(max_length=HANDLE_SHOWN, blank=True, help_text="Of their first account, to name them by.")
    timezone = models.CharField(max_length=64, default="UTC")
    joined_at = models.DateTimeField(default=clock.now)
    setup_left = models.JSONField(default=list, blank=True, help_text="Onboarding steps not yet done or skipped.")

    group_id = models.BigIntegerField(
        null=True, blank=True, unique=True, help_text="Where a team's messages go. It changes if the group is upgraded."
    )
    topic_id = models.BigIntegerField(null=True, blank=True, help_text="The forum topic for what nobody asked for.")
    allows_self_approval = models.BooleanField(
        default=True, db_default=True, help_text="A team's approvers may approve their own posts."
    )

    is_active = models.BooleanField(default=True, help_text="Turned off by the operator.")
    paused_at = models.DateTimeField(null=True, blank=True, help_text="Paused by the user.")
    blocked_at = models.DateTimeField(null=True, blank=True, help_text="The user blocked the bot.")
    restored_at = models.DateTimeField(
        null=True, blank=True, help_text="A backup was restored, so nothing is bought unasked until they /resume."
    )
    last_cycle_at = models.DateTimeField(null=True, blank=True)

    on_operator_app = models.BooleanField(default=False, help_text="Signed in on the operator's X app.")
    left_operator_app_on = models.DateField(null=True, blank=True, editable=False)

    model_choice = models.CharField("model", max_length=8, choices=ModelChoice, default=ModelChoice.GEMINI)
    model_url = models.CharField("own model’s address", max_length=500, blank=True)
    model_name = models.CharField("own model’s name", max_length=200, blank=True)
    model_price = models.CharField(
        "own model’s price", max_length=32, blank=True, help_text="Dollars for a million tokens, as in/out."
    )
    model_capacity = models.JSONField(default=dict, blank=True, help_text="What it was found to take at once.")

    budget = models.DecimalField(
        max_digits=8, decimal_places=2, default=default_budget, validators=[MinValueValidator(0)]
    )
    budget_cap = models.DecimalField(
        max_digits=8,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="The most this user may spend in a month on the operator's X app. Blank: the default cap.",
    )

    interests = models.TextField(blank=True, max_length=1000)
    language = models.CharField(
        max_length=2, blank=True, db_default="", default="", help_text="ISO 639-1. Blank ranks as English does."
    )
    taste_changed_at = models.DateTimeField(
        null=True, blank=True, editable=False, help_text="The next cycle ranks their recent items again."
    )
    telegram_language = models.CharField(max_length=2, blank=True, db_default="", default="", editable=False)
    default_threshold = models.PositiveSmallIntegerField(
        default=6, validators=[MinValueValidator(1), MaxValueValidator(10)]
    )
    urgent_score = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10)],
        help_text="From this score, an item does not wait for a digest time.",
    )
    page_size = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(MAX_PAGE_SIZE)]
    )
    quiet_from = models.TimeField(null=True, blank=True)
    quiet_until = models.TimeField(null=True, blank=True)
    digest_times = models.JSONField(default=list, blank=True, help_text="Local times as HH:MM. Empty: every cycle.")
    slots = models.JSONField(default=list, blank=True, help_text="Weekly posting times as [weekday, hour, minute].")
    native_quotes = models.BooleanField(default=False, help_text="Only X's Enterprise plan allows them.")
    pays_for_numbers = models.BooleanField(default=True, help_text="Read how posts did where that is billed.")
    wants_summary = models.BooleanField(default=True)
    summary_due_at = models.DateTimeField(null=True, blank=True)

    objects = TenantQuerySet.as_manager()

    class Meta:
        verbose_name = "user"
        indexes = [
            models.Index(
                fields=["summary_due_at"], condition=models.Q(summary_due_at__isnull=False), name="tenant_summary_due"
            ),
        ]

    def __str__(self) -> str:
        label = f"@{self.handle}" if self.handle else self.name
        return f"{label} ({self.chat_id})" if label else str(self.chat_id)

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        super().refresh_from_db(*args, **kwargs)
        vars(self).pop("x_reader", None)

    @cached_property
    def x_reader(self) -> Connection | None:
        return Connection.objects.for_chat(self.chat_id).filter(is_reader=True).first()

    @property
    def is_team(self) -> bool:
        return self.group_id is not None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def is_working(self) -> bool:
        return self.is_active and not self.paused_at and not self.blocked_at

    @property
    def operators_cap(self) -> Decimal | None:
        if not self.on_operator_app:
            return None
        return settings.OPERATOR_APP_BUDGET_CAP if self.budget_cap is None else self.budget_cap

    @property
    def monthly_limit(self) -> Decimal:
        return self.budget if self.operators_cap is None else min(self.budget, self.operators_cap)

    @property
    def is_capped(self) -> bool:
        """Whether the limit is the operator's, so that a higher budget would change nothing."""
        return self.operators_cap is not None and self.operators_cap <= self.budget

    @property
    def picture_price(self) -> Decimal | None:
        return settings.PRICES["picture"] if self.model_choice == self.ModelChoice.GEMINI else None

    @property
    def digest_page_size(self) -> int:
        return max(1, min(self.page_size or settings.DIGEST_PAGE_SIZE, MAX_PAGE_SIZE))

    def change(self, **fields: object) -> None:
        """Write only these fields: the bot, the cycle and the admin all hold copies of this row."""
        if not _TASTE.isdisjoint(fields):
            fields["taste_changed_at"] = clock.now()
        for name, value in fields.items():
            setattr(self, name, value)
        Tenant.objects.filter(pk=self.pk).update(**fields)


class Credential(TenantOwned):
    """One key of the user's, or the secrets of one of their accounts. Its name is bound into what is sealed."""

    name = models.CharField(max_length=32)
    connection = models.ForeignKey(Connection, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    sealed = models.TextField(editable=False)
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "name"], name="one_credential_a_name")]

    def __str__(self) -> str:
        return self.name


class Invite(models.Model):
    code = models.CharField(max_length=64, unique=True, editable=False)
    note = models.CharField(max_length=200, blank=True, help_text="Who it is for.")
    created_at = models.DateTimeField(default=clock.now, editable=False)
    used_at = models.DateTimeField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return self.note or f"Invite {self.pk}"
