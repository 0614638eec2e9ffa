"""Mentions, and which accounts' are read."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator

from contentbot.bot.outbox.messages import Values, screen
from publishing.mentions.answering import can_answer
from publishing.mentions.collecting import MENTIONS, mentions_in
from publishing.mentions.inboxes import open_inboxes
from publishing.mentions.replies import unanswered, with_answers
from publishing.models import Mention
from publishing.networks import can_read, rules_of
from tenants.connections import Accounts
from tenants.models import Member, Tenant

_PAGE_SIZE = 5
UNANSWERED = "unanswered"


def page_of(chat_id: int, *, group: int = 0, page: int = 1, ids: Sequence[int] = (), **_: object) -> Page[Mention]:
    """The mentions that a message shows: a page of those that were told together, or the unanswered ones in `ids`."""
    if group:
        return Paginator(mentions_in(chat_id, group), _PAGE_SIZE).get_page(page)
    listed = Mention.objects.for_chat(chat_id).filter(pk__in=ids).exclude(author="")
    return Paginator(listed.select_related("connection").order_by("-posted_at", "pk"), _PAGE_SIZE).get_page(1)


def unanswered_page(chat_id: int, page: int) -> Values:
    """Fix now what the message lists, so that a reply to it means the same mentions later."""
    shown = Paginator(unanswered(chat_id), _PAGE_SIZE).get_page(page)
    return {"ids": [each.pk for each in shown], "number": shown.number}


@screen(MENTIONS)
@screen("which_mention")
def mentions(user: Tenant, **data: Any) -> Values | None:
    shown = page_of(user.chat_id, **data)
    rows = [
        {"number": number, "can_answer": can_answer(entry.mention), **entry._asdict()}
        for number, entry in enumerate(with_answers(user.chat_id, shown), start=shown.start_index())
    ]
    return {"page": shown, "rows": rows, "room": 1500 if len(rows) == 1 else 300} if rows else None


@screen(UNANSWERED)
def unanswered_mentions(user: Tenant, *, number: int, **data: Any) -> Values:
    whole = Paginator(unanswered(user.chat_id), _PAGE_SIZE).get_page(number)
    return {**(mentions(user, **data) or {}), "page": whole}


@screen("inboxes")
def inboxes(user: Tenant) -> Values:
    by_account = {inbox.connection_id: inbox for inbox in open_inboxes(user.chat_id)}
    return {
        "rows": [
            {"account": account, "inbox": by_account.get(account.pk), "price": rules_of(account).mention_price()}
            for account in Accounts(user).connected
            if can_read(account)
        ]
    }


@screen("mentions_back")
@screen("mentions_stopped")
def mentions_stopped(user: Tenant, *, connection_id: int, **_: object) -> Values:
    return {"account": Accounts(user)[connection_id]}


@screen("ask_answer")
def ask_answer(user: Tenant, *, colleague_id: int | None = None, **_: object) -> Values:
    return {"colleague": colleague_id and Member.objects.for_chat(user.chat_id).get(pk=colleague_id)}
