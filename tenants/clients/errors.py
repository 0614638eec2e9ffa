"""The four ways a call can fail. Callers decide by the class and its reason, never by status code."""

from datetime import datetime
from enum import StrEnum


class Reason(StrEnum):
    OUTAGE = "outage"
    OUT_OF_TIME = "out_of_time"
    RATE_LIMIT = "rate_limit"
    REFUSED = "refused"
    NOT_FOUND = "not_found"
    GONE = "gone"
    FORBIDDEN_ADDRESS = "forbidden"
    LOGIN = "login"
    UPLOAD_GONE = "upload_gone"

    X_KEYS = "x_keys"
    X_READ_ONLY = "x_read_only"
    X_APP = "x_app"
    X_CREDITS = "x_credits"
    X_SPEND_CAP = "x_spend_cap"
    X_USAGE_CAP = "x_usage_cap"
    SUSPENDED = "suspended"
    PROTECTED = "protected"
    PARENT_UNSEEN = "parent_unseen"
    DUPLICATE = "duplicate"

    GEMINI_KEY = "gemini_key"
    GEMINI_DENIED = "gemini_denied"
    GEMINI_CREDITS = "gemini_credits"
    GEMINI_MODEL = "gemini_model"
    GEMINI_QUOTA = "gemini_quota"
    GEMINI_REQUEST = "gemini_request"

    MODEL_MISSING = "model_missing"
    MODEL_KEY = "model_key"
    MODEL_CREDITS = "model_credits"
    MODEL_SETUP = "model_setup"
    MODEL_REQUEST = "model_request"
    MODEL_DOWN = "model_down"
    TOO_LONG = "too_long"

    HEYGEN_KEY = "heygen_key"
    HEYGEN_ACCESS = "heygen_access"
    HEYGEN_CREDITS = "heygen_credits"

    GITHUB_KEY = "github_key"
    GITHUB_ACCESS = "github_access"

    BOT_TOKEN = "bot_token"
    BOT_BLOCKED = "bot_blocked"


class ServiceError(Exception):
    """The message is plain, holds no key, and may be shown to the user."""

    def __init__(self, message: str, reason: Reason = Reason.REFUSED) -> None:
        super().__init__(message)
        self.reason = reason


class TryLater(ServiceError):
    """Nothing happened. `retry_at` is set when the service said how long to wait."""

    def __init__(self, message: str, reason: Reason = Reason.OUTAGE, retry_at: datetime | None = None) -> None:
        super().__init__(message, reason)
        self.retry_at = retry_at


class NeedsUser(ServiceError):
    """Nothing happened, and nothing will until the user does what the message says."""


class Refused(ServiceError):
    """Nothing happened, and the same request would be refused again."""


class OutcomeUnknown(ServiceError):
    """A write may or may not have taken effect."""

    def __init__(self, message: str) -> None:
        super().__init__(message, Reason.OUTAGE)


def quote_safely(text: object, *secrets: str) -> str:
    """A service's own words, made fit to store and show: some of them quote the key."""
    words = " ".join(str(text).replace("\0", "").split())
    for secret in filter(None, secrets):
        words = words.replace(secret, "[key]")
    return words[:300]
