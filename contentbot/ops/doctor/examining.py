from collections.abc import Iterator

from contentbot.ops.doctor import installation
from contentbot.ops.doctor.findings import Finding, Verdict, note
from contentbot.ops.doctor.users import check_user
from tenants.models import Tenant

# Each takes five calls, and one for each further account.
MAX_USERS = 20


def examine(chat_id: int | None) -> Iterator[Finding]:
    """The installation, and one user's keys or else those of the first few who are active."""
    yield from installation.check_settings()
    yield installation.check_storage()
    yield from installation.check_bot()
    yield (database := installation.check_database())
    if database.verdict == Verdict.FAILED:
        return
    yield installation.check_encryption()
    yield from installation.check_workers()
    if chat_id is not None:
        yield from check_user(chat_id)
        return
    active = Tenant.objects.filter(is_active=True).order_by("joined_at", "pk")
    for user in active[:MAX_USERS]:
        yield from check_user(user.chat_id)
    if not (count := active.count()):
        yield note("Users", "There are none yet, so there is no key with which to look for the Gemini models.")
    elif count > MAX_USERS:
        yield note("Users", f"Checked the first {MAX_USERS} of {count}. Give a chat id to check another.")
