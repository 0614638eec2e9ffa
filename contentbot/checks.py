"""Settings that can be read but cannot work, as Django system checks."""

from collections.abc import Iterator

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning

from tenants.clients.llm.prices import Price, Tariff
from tenants.errors import InvalidInput

MIN_KEY_LENGTH = 32
ABOVE_ZERO = (
    "ATTEMPT_SECONDS",
    "CYCLE_SECONDS",
    "CYCLE_THREADS",
    "DATABASE_CONNECTIONS",
    "DIGEST_PAGE_SIZE",
    "HTTP_TIMEOUT_SECONDS",
    "INTERACTIVE_WORKERS",
    "LATE_AFTER_MINUTES",
    "POLL_THREADS",
    "RETENTION_DAYS",
    "STALE_AFTER_SECONDS",
    "TELEGRAM_CHAT_MESSAGES_PER_SECOND",
    "TELEGRAM_MESSAGES_PER_SECOND",
)
NOT_NEGATIVE = (
    "AUTO_APPROVE_PER_DAY",
    "BURST_WORKERS",
    "DEFAULT_MONTHLY_BUDGET",
    "LOOK_AGAIN_SECONDS",
    "OPERATOR_APP_BUDGET_CAP",
    "SHARED_MODEL_CAP",
    "STOP_SECONDS",
    "THREAD_QUIET_MINUTES",
)


def check_settings(**_: object) -> list[CheckMessage]:
    return [*_numbers(), *_keys(), *_addresses(), *_shared_price()]


def _numbers() -> Iterator[CheckMessage]:
    counts = {name: getattr(settings, name) for name in ABOVE_ZERO} | {
        "CYCLE_WORKERS": settings.Q_CLUSTER["workers"],
    }
    hint = "Change it, or leave it out for the default."
    for name, value in counts.items():
        if value <= 0:
            yield Error(f"{name} must be above zero.", hint=hint, id="contentbot.E001")
    for name in NOT_NEGATIVE:
        if getattr(settings, name) < 0:
            yield Error(f"{name} must not be negative.", hint=hint, id="contentbot.E002")


def _keys() -> Iterator[CheckMessage]:
    # Only the first, so that a weak key can be kept until `rotate_keys` has replaced it.
    if len(settings.ENCRYPTION_KEYS[0]) < MIN_KEY_LENGTH:
        yield Error(
            f"The first of the comma-separated ENCRYPTION_KEYS is shorter than {MIN_KEY_LENGTH} characters.",
            hint="Put the output of `openssl rand -hex 32` first, and keep any key that is in use after it.",
            id="contentbot.E003",
        )
    if bool(settings.X_APP_KEY) != bool(settings.X_APP_SECRET):
        yield Error(
            "Only one of X_APP_KEY and X_APP_SECRET is set.",
            hint="Set both for Sign in with X, or neither.",
            id="contentbot.E004",
        )


def _addresses() -> Iterator[CheckMessage]:
    url, name = settings.SHARED_MODEL_URL, settings.SHARED_MODEL_NAME
    if (url or name) and not (name and url.startswith(("http://", "https://"))):
        yield Error(
            "The shared model needs a web address in SHARED_MODEL_URL and a name in SHARED_MODEL_NAME.",
            hint="Set both, such as http://localhost:11434/v1 and llama3.2, or neither.",
            id="contentbot.E006",
        )
    if settings.TELEGRAM_WEBHOOK_URL and not settings.TELEGRAM_WEBHOOK_URL.startswith("https://"):
        yield Error(
            "Telegram delivers only to an https:// TELEGRAM_WEBHOOK_URL.",
            hint="Use one like https://bot.example.com/telegram/webhook, or leave it out for long polling.",
            id="contentbot.E005",
        )


def _shared_price() -> Iterator[CheckMessage]:
    url, price = settings.SHARED_MODEL_URL, settings.SHARED_MODEL_PRICE
    if price:
        try:
            Price.parse(price)
        except InvalidInput as error:
            yield Error("SHARED_MODEL_PRICE cannot be read.", hint=str(error), id="contentbot.E020")
    elif (
        settings.SHARED_MODEL_KEY
        and url.startswith("https://")
        and not Tariff(url, settings.SHARED_MODEL_NAME).is_known
    ):
        yield Warning(
            "The shared model's price is not known, so budgets may count it too high. Set SHARED_MODEL_PRICE.",
            hint="Give dollars for a million tokens in and out, such as 0.15/0.60, or 0 if it is free.",
            id="contentbot.W020",
        )
