"""Finding users, letting them in, and their own settings."""

import re
import secrets
from datetime import time
from decimal import Decimal
from typing import Literal

from django.conf import settings
from django.dispatch import Signal
from django.utils import timezone

from tenants.errors import InvalidInput
from tenants.models import Invite, Tenant
from tenants.models.tenant import MAX_PAGE_SIZE
from tenants.parsing.languages import find_language
from tenants.parsing.validation import number_between, within

MAX_INTERESTS = 1000
MAX_BUDGET = 100_000
URGENT_SCORE = 9
# Telegram's ids fit in 52 bits.
MAX_CHAT_ID = 2**52 - 1
# Telegram's own notices, and the senders that it shows for anonymous admins and for channels.
_SERVICE_IDS = (777000, 1087968824, 136817688)

Rhythm = Literal["thrice", "daily", "always"]
_DIGEST_TIMES: dict[Rhythm, list[time]] = {"thrice": [time(8), time(13), time(18)], "daily": [time(8)], "always": []}

# Sent with a `chat_id`. Whatever keeps them signed in must end.
disabled = Signal()


class UnknownUser(InvalidInput):
    pass


def parse_chat_id(value: object) -> int:
    if type(value) not in (int, str) or not re.fullmatch(r"-?[0-9]{1,18}", str(value).strip()):
        raise InvalidInput("A chat id is a whole number, such as 123456789.")
    return int(str(value))


def require_person(chat_id: int) -> None:
    """Refuse an id that cannot be a person's private chat with the bot."""
    if chat_id < 0:
        why = "a negative id is a group or a channel"
    elif str(chat_id) == settings.TELEGRAM_BOT_TOKEN.partition(":")[0]:
        why = "it is the bot’s own id"
    elif not 0 < chat_id <= MAX_CHAT_ID or chat_id in _SERVICE_IDS:
        why = "Telegram gives nobody that id"
    else:
        return
    raise InvalidInput(f"{chat_id} cannot be a person: {why}. Give their own chat id, or send them an invite.")


def find_user(chat_id: int) -> Tenant:
    try:
        return Tenant.objects.get(chat_id=chat_id)
    except Tenant.DoesNotExist:
        raise UnknownUser(f"There is no user with chat id {chat_id}.") from None


def find_active_user(chat_id: int) -> Tenant:
    tenant = find_user(chat_id)
    if not tenant.is_active:
        raise UnknownUser(f"The user with chat id {chat_id} is disabled.")
    return tenant


def create_invite(note: str = "") -> Invite:
    return Invite.objects.create(code=secrets.token_urlsafe(16), note=note)


def use_invite(code: str) -> bool:
    return bool(Invite.objects.filter(code=code, used_at=None).update(used_at=timezone.now()))


def pause(tenant: Tenant) -> None:
    tenant.change(paused_at=tenant.paused_at or timezone.now())


def disable(tenant: Tenant) -> None:
    tenant.change(is_active=False)
    disabled.send(Tenant, chat_id=tenant.chat_id)


def set_budget_cap(tenant: Tenant, cap: Decimal | None) -> None:
    """The operator's limit for a user on the operator's X app. None is the default cap."""
    tenant.change(budget_cap=cap)


def set_budget(tenant: Tenant, text: str) -> None:
    amount = re.fullmatch(r"\$?\s*([0-9]{1,6}(?:[.,][0-9]{1,2})?)\s*(?:\$|usd|dollars?)?", text.strip(), re.I)
    budget = Decimal(amount[1].replace(",", ".")) if amount else None
    if budget is None or budget > MAX_BUDGET:
        raise InvalidInput(f"A budget is a number of dollars up to {MAX_BUDGET}, such as 50.")
    tenant.change(budget=budget)


def set_interests(tenant: Tenant, text: str) -> None:
    tenant.change(interests=within(text, MAX_INTERESTS))


def set_language(tenant: Tenant, text: str) -> None:
    tenant.change(language=find_language(text) if text else "")


def note_telegram_language(tenant: Tenant, tag: str) -> None:
    """It is only ever offered: many people read other languages than their phone's."""
    code = tag.partition("-")[0].lower()
    if len(code) == 2 and code != tenant.telegram_language:
        tenant.change(telegram_language=code)


def set_page_size(tenant: Tenant, text: str) -> None:
    tenant.change(page_size=number_between(text, 1, MAX_PAGE_SIZE, what="A page size"))


def set_quiet_hours(tenant: Tenant, hours: tuple[time, time] | None) -> None:
    start, end = hours or (None, None)
    tenant.change(quiet_from=start, quiet_until=end)


def set_digest_times(tenant: Tenant, times: list[time]) -> None:
    tenant.change(digest_times=sorted({moment.strftime("%H:%M") for moment in times}))


def set_rhythm(tenant: Tenant, rhythm: Rhythm) -> None:
    set_digest_times(tenant, _DIGEST_TIMES[rhythm])
    set_urgent(tenant, rhythm == "thrice")


def set_urgent(tenant: Tenant, is_on: bool) -> None:
    """Whether the very best items skip the wait for a digest time."""
    tenant.change(urgent_score=URGENT_SCORE if is_on else None)
