"""Sources."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.db.models.functions import Lower

from contentbot.bot.outbox.messages import Values, screen
from publishing.standing import Standing
from tenants.billing.ledger import x_price
from tenants.llm.model_choice import has_model, takes_attachments
from tenants.models import Tenant
from twitter.models import Offer, Source
from twitter.polling.catching_up import catch_up_price
from twitter.polling.readers import BILLED, KINDS, is_billed
from twitter.polling.storing import told_unreadable
from twitter.watchlist.offers import handles_in, price_of
from twitter.watchlist.source_status import Halt
from twitter.watchlist.watching import sources_of

ACCOUNTS_PAGE_SIZE = 10
MAX_LISTED = 20
_MARKS = {None: "", Halt.MUTED: "⏸ ", Halt.PAUSED: "⏸ ", Halt.PACED: "⏳ "}


@screen("accounts")
def accounts(user: Tenant, *, page: int = 1) -> Values:
    shown = Paginator(sources_of(user.chat_id).order_by(Lower("handle")), ACCOUNTS_PAGE_SIZE).get_page(page)
    standing = Standing(user)
    halts = {account: standing.reading.halt_of(account) for account in shown}
    rows = [(account, halt, _MARKS.get(halt, "⚠️ ")) for account, halt in halts.items()]
    return {"page": shown, "rows": rows, "standing": standing}


@screen("account")
def account(user: Tenant, *, account_id: int, menu: str = "main") -> Values:
    account = Source.objects.for_chat(user.chat_id).get(pk=account_id)
    can_look = is_billed(account) and takes_attachments(user) and has_model(user)
    reading = Standing(user).reading
    return {
        "account": account,
        "menu": menu,
        "kind": KINDS[account.kind],
        "is_billed": is_billed(account),
        "can_look": can_look,
        "reading": reading,
        "halt": reading.halt_of(account),
    }


@screen("sources_trouble")
def sources_trouble(user: Tenant, *, account_ids: list[int]) -> Values | None:
    return _listed(
        sources_of(user.chat_id).filter(pk__in=told_unreadable(user.chat_id) & {*account_ids}, is_paused=False)
    )


@screen("sources_back")
def sources_back(user: Tenant, *, account_ids: list[int]) -> Values | None:
    return _listed(sources_of(user.chat_id).filter(pk__in=account_ids))


@screen("items_skipped")
def items_skipped(user: Tenant, *, account_id: int, **_: int) -> Values:
    return {"account": sources_of(user.chat_id).get(pk=account_id)}


@screen("muted")
def muted(user: Tenant, *, account_id: int, **_: str) -> Values:
    return account(user, account_id=account_id)


@screen("ask_account_text")
def ask_account_text(user: Tenant, *, account_id: int, **_: str) -> Values:
    return account(user, account_id=account_id)


@screen("offer")
def offer(user: Tenant, *, offer_id: int) -> Values:
    offer = Offer.objects.for_chat(user.chat_id).get(pk=offer_id)
    return {"offer": offer, "price": price_of(offer), "names": handles_in(offer), "post_price": x_price("post_read")}


@screen("first_digest")
def first_digest(user: Tenant) -> Values:
    kinds = list(sources_of(user.chat_id).filter(is_paused=False).values_list("kind", flat=True))
    on_x = sum(kind in BILLED for kind in kinds)
    return {"on_x": on_x, "free": len(kinds) - on_x, "price": catch_up_price(on_x)}


@screen("ask_handles")
def ask_handles(user: Tenant) -> Values:
    return {"lookup_price": x_price("user_read"), "post_price": x_price("post_read")}


def _listed(accounts: QuerySet[Source]) -> Values | None:
    count = accounts.count()
    return {"accounts": accounts[:MAX_LISTED], "more": max(0, count - MAX_LISTED)} if count else None
