"""Why nothing is done for a user, and what the operator can do about it."""

from tenants.errors import InvalidInput
from tenants.models import Tenant


def why_stopped(user: Tenant) -> str:
    """Name everything that stops the user. It is empty for one who is working."""
    reasons = (
        (not user.is_active, "The user is disabled: use Enable on their page."),
        (user.blocked_at, "The user has blocked the bot, or never started it: have them press Start in Telegram."),
        (user.paused_at, "The user is paused: use Resume on their page, or have them send /resume."),
    )
    return " ".join(reason for applies, reason in reasons if applies)


def still_stopped(user: Tenant) -> str:
    if not user.is_working:
        return f"Nothing is read or published yet. {why_stopped(user)}"
    return "Since the restore, X is not read for this user until they send /resume." if user.restored_at else ""


def require_working(user: Tenant) -> None:
    if not user.is_working:
        raise InvalidInput(f"Nothing was done. {why_stopped(user)}")
