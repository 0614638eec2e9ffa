"""Which accounts a user watches, and how."""

import re
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants.budget import require_within_cap
from tenants.clients.x.client import MAX_PAGE
from tenants.clients.x.objects import User
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.ledger import x_price
from tenants.models import Tenant
from tenants.validation import number_between, within
from twitter.handles import parse_handles
from twitter.models import TwitterAccount

MAX_ACCOUNTS = 500
MAX_SETTING_LENGTH = 200
MAX_HASHTAGS = 3


@dataclass
class Watched:
    added: list[str] = field(default_factory=list)
    already: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


def accounts_of(chat_id: int) -> QuerySet[TwitterAccount]:
    return TwitterAccount.objects.for_chat(chat_id).filter(is_removed=False)


def watch(context: Context, text: str, *, threshold: int | None = None, auto_approve: bool | None = None) -> Watched:
    """Watch, from now, every account named in the text. Settings that are given apply to those already watched too."""
    options: dict[str, object] = {} if auto_approve is None else {"auto_approve": auto_approve}
    if threshold is not None:
        options["threshold"] = parse_threshold(threshold)
    handles, unreadable = parse_handles(text)
    if not handles and not unreadable:
        raise InvalidInput("Name at least one account, such as @nasa.")

    known = {account.handle.lower(): account for account in accounts_of(context.chat_id)}
    new = [handle for handle in handles if handle.lower() not in known]
    if len(known) + len(new) > MAX_ACCOUNTS:
        raise InvalidInput(f"That would make {len(known) + len(new)} watched accounts; the limit is {MAX_ACCOUNTS}.")
    # X bills each profile, so only new handles are looked up.
    if new:
        require_within_cap(context.tenant, len(new) * x_price("user_read"))
    users = [user for start in range(0, len(new), MAX_PAGE) for user in context.x.users(new[start : start + MAX_PAGE])]

    found = {user.handle.lower() for user in users}
    result = Watched(unknown=[handle for handle in new if handle.lower() not in found] + unreadable)
    with transaction.atomic():
        stored = [(known[handle.lower()], False) for handle in handles if handle.lower() in known]
        for account, created in stored + [_store(context.chat_id, user) for user in users]:
            (result.added if created or account.is_paused else result.already).append(account.handle)
            resume(account)
            _row(account).update(**options)
    return result


def pause(account: TwitterAccount) -> None:
    _row(account).update(is_paused=True)


def resume(account: TwitterAccount) -> None:
    start_from_now(_row(account).filter(is_paused=True), is_paused=False, is_removed=False)


def remove(account: TwitterAccount) -> None:
    _row(account).update(is_paused=True, is_removed=True)


@transaction.atomic
def resume_user(tenant: Tenant, **lifted: object) -> None:
    """Lift one of the things that stop a user, such as `paused_at=None`. What was posted meanwhile is not bought."""
    was_working = tenant.is_working
    tenant.change(**lifted)
    if tenant.is_working and not was_working:
        start_from_now(TwitterAccount.objects.for_chat(tenant.chat_id))


def start_from_now(accounts: QuerySet[TwitterAccount], **also: object) -> None:
    accounts.update(
        watch_from=timezone.now(), since_id=None, gap_after_id=None, gap_before_id=None, gap_posts_read=0, **also
    )


def configure(account: TwitterAccount, setting: str, value: str | int) -> None:
    cleaned: object
    match setting:
        case "threshold":
            cleaned = parse_threshold(value)
        case "auto_approve" | "use_picture":
            cleaned = bool(value)
        case "tone" | "language":
            cleaned = within(str(value), MAX_SETTING_LENGTH)
        case "hashtags":
            cleaned = parse_hashtags(str(value))
        case _:
            raise InvalidInput("Accounts have no such setting.")
    _row(account).update(**{setting: cleaned})


def parse_threshold(value: str | int) -> int:
    return number_between(value, 1, 10, what="A threshold")


def parse_hashtags(text: str) -> str:
    tags = list(dict.fromkeys(re.findall(r"[^\s#,;]+", within(text, MAX_SETTING_LENGTH // 2))))
    if len(tags) > MAX_HASHTAGS or any(re.search(r"[@$./:]", tag) for tag in tags):
        raise InvalidInput(f"Give up to {MAX_HASHTAGS} hashtags, such as #python #django.")
    return " ".join(f"#{tag}" for tag in tags)


def _store(chat_id: int, user: User) -> tuple[TwitterAccount, bool]:
    profile = {"handle": user.handle, "name": user.name[:200], "bio": user.bio}
    return TwitterAccount.objects.for_chat(chat_id).update_or_create(x_id=user.id, defaults=profile)


def _row(account: TwitterAccount) -> QuerySet[TwitterAccount]:
    return TwitterAccount.objects.for_chat(account.chat_id).filter(pk=account.pk)
