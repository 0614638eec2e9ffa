"""Limits on size and rate. Rates are for one user, whichever of their tokens asks, and are shared by every process."""

import math
from datetime import timedelta
from decimal import Decimal

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from contentbot.api.errors import ApiError
from publishing.models import Draft
from publishing.schedule.pricing import held_back
from tenants.billing import ledger
from tenants.billing.budget import OverBudget
from tenants.models import Tenant, Throttle
from tenants.runtime import throttles

MAX_JSON_BYTES = 256 * 2**10
# Under the web server's own limit, which answers in plain text.
MAX_UPLOAD_BYTES = 8 * 2**20
# The text is split and checked for each account, in a transaction that on SQLite keeps everyone else waiting.
MAX_CHARACTERS_IN_ALL = 50_000
MAX_PAGE_SIZE = 100
DRAFTS_A_DAY = 1000
JOBS_AN_HOUR = 60
# They share a line with what the user asks for in the chat.
MAX_WAITING_JOBS = 5

_FORM_FIELDS_BYTES = 16 * 2**10


def require_small(request: HttpRequest, *, is_upload: bool = False) -> None:
    length = request.META.get("CONTENT_LENGTH") or "0"
    if length.isdecimal() and int(length) > (MAX_UPLOAD_BYTES + _FORM_FIELDS_BYTES if is_upload else MAX_JSON_BYTES):
        sizes = f"{MAX_JSON_BYTES // 2**10} kB, and a file {MAX_UPLOAD_BYTES // 2**20} MB"
        raise ApiError("too_large", f"That is too large. A request can have {sizes}.")


def require_short(draft: Draft) -> None:
    if len(draft.text) * max(1, draft.deliveries.filter(is_chosen=True).count()) > MAX_CHARACTERS_IN_ALL:
        message = f"A draft can have {MAX_CHARACTERS_IN_ALL:,} characters, counted once for each of its accounts."
        raise ApiError("too_large", message)


def count_request(chat_id: int) -> None:
    _count(f"api-requests:{chat_id}", settings.API_REQUESTS_PER_MINUTE, timedelta(minutes=1), "requests a minute")


def count_draft(chat_id: int) -> None:
    _count(f"api-drafts:{chat_id}", DRAFTS_A_DAY, timedelta(days=1), "new drafts a day")


def count_job(chat_id: int) -> None:
    _count(f"api-jobs:{chat_id}", JOBS_AN_HOUR, timedelta(hours=1), "jobs an hour")


def require_budget(user: Tenant, dollars: Decimal) -> None:
    """Refuse what would take this month past the budget, counting what scheduled posts will need."""
    spent = ledger.total(ledger.this_month(user.chat_id))
    if spent + held_back(user.chat_id) + dollars > user.monthly_limit:
        raise OverBudget


def _count(key: str, limit: int, window: timedelta, what: str) -> None:
    if throttles.count(key, seconds=window.total_seconds()) > limit:
        seconds = max(1, math.ceil((Throttle.objects.get(key=key).until - timezone.now()).total_seconds()))
        message = f"The limit is {limit} {what}. Try again in {seconds} s."
        raise ApiError("rate_limited", message, headers={"Retry-After": str(seconds)})
