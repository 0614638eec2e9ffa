"""Mentions, and which accounts' are read."""

from django.core.paginator import Page, Paginator

from contentbot.bot.outbox.messages import Values, screen
from publishing.mentions.answering import can_answer
from publishing.mentions.collecting import MENTIONS, mentions_in
from publishing.mentions.inboxes import open_inboxes
from publishing.models import Mention
from publishing.networks import can_read, rules_of
from tenants.connections import Accounts
from tenants.models import Tenant

_PAGE_SIZE = 5


def page_of(chat_id: int, *, group: int, page: int = 1) -> Page[Mention]:
    return Paginator(mentions_in(chat_id, group), _PAGE_SIZE).get_page(page)


@screen(MENTIONS)
@screen("which_mention")
def mentions(user: Tenant, *, group: int, page: int = 1, **_: object) -> Values | None:
    shown = page_of(user.chat_id, group=group, page=page)
    rows = [
        {"number": number, "mention": mention, "can_answer": can_answer(mention)}
        for number, mention in enumerate(shown, start=shown.start_index())
    ]
    return {"page": shown, "rows": rows, "room": 1500 if len(rows) == 1 else 300} if rows else None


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
