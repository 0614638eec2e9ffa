"""Many accounts at once: X handles, an X List, or an account's follows. The user sees what it means first."""

from decimal import Decimal

from django.db.models import QuerySet

from tenants.billing import ledger
from tenants.billing.budget import Allowance, require_within_cap
from tenants.billing.money import dollars
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Tenant
from twitter.models import Offer, Source, TwitterAccount
from twitter.models.sources import MAX_SOURCES
from twitter.sources import NETWORKS
from twitter.sources.base import Profile
from twitter.sources.web import Web
from twitter.watchlist.naming import network_of, sort_names

# More new X handles than this wait for a yes to their price.
MOST_HANDLES_UNASKED = 10
NOT_RESUMED = "Since this bot went back to a backup, I do not pay to read X. /resume starts that again."


def offer_list(context: Context, list_id: int) -> Offer:
    require_affordable(context, ledger.x_price("list_read"))
    name, count = context.x.list_summary(list_id)
    if not count:
        raise InvalidInput("That List has no members.")
    require_room(context.chat_id, count)
    offers = Offer.objects.for_chat(context.chat_id)
    return offers.create(kind=Offer.Kind.LIST, title=name, count=count, list_id=str(list_id))


def offer_follows(context: Context, typed: str) -> Offer:
    follows = NETWORKS[network_of(typed)].follows(Web(context), typed, most=MAX_SOURCES)
    if len(follows.members) + follows.hidden > MAX_SOURCES:
        raise InvalidInput(f"@{follows.of.handle} follows more than {MAX_SOURCES} accounts, which is the limit.")
    if not follows.members:
        raise InvalidInput(f"@{follows.of.handle} follows nobody whom I can read, or keeps the list private.")
    known = set(Source.objects.for_chat(context.chat_id).values_list("key", flat=True))
    new = list({profile.address: profile for profile in follows.members if profile.address not in known}.values())
    if not new:
        raise InvalidInput(f"You already watch everyone that @{follows.of.handle} follows, or have removed them.")
    require_room(context.chat_id, len(new))
    return Offer.objects.for_chat(context.chat_id).create(
        kind=Offer.Kind.FOLLOWS, title=follows.of.handle, count=len(new), members=new, hidden=follows.hidden
    )


def keep_handles(chat_id: int, handles: list[str], *, is_mine: bool) -> Offer:
    """For X handles that wait for X to be connected, or for a yes to their price."""
    offers = Offer.objects.for_chat(chat_id)
    return offers.create(kind=Offer.Kind.HANDLES, count=len(handles), members=handles, is_mine=is_mine)


def previews_of(chat_id: int) -> QuerySet[Offer]:
    return Offer.objects.for_chat(chat_id).filter(kind__in=[Offer.Kind.HANDLES, Offer.Kind.LIST, Offer.Kind.FOLLOWS])


def waiting_for_x(chat_id: int) -> QuerySet[Offer]:
    return Offer.objects.for_chat(chat_id).filter(kind=Offer.Kind.HANDLES, accepted_at=None)


def handles_in(offer: Offer) -> list[str]:
    """A List's members are not known until they are paid for."""
    return [Profile(*each).handle for each in offer.members] if offer.kind == Offer.Kind.FOLLOWS else offer.members


def price_of(offer: Offer) -> Decimal:
    return Decimal(0) if offer.kind == Offer.Kind.FOLLOWS else offer.count * ledger.x_price("user_read")


def price_to_look_up(tenant: Tenant, text: str) -> tuple[Decimal, list[str]]:
    """What watching this text would cost at once, and the new X handles in it. Any more would become an offer."""
    named, watched = sort_names(text), TwitterAccount.objects.for_chat(tenant.chat_id).filter(is_removed=False)
    known = {handle.lower() for handle in watched.values_list("handle", flat=True)}
    new = [handle for handle in named.handles if handle.lower() not in known]
    new = new if len(new) <= MOST_HANDLES_UNASKED else []
    price = len(new) * ledger.x_price("user_read") + len(named.lists) * ledger.x_price("list_read")
    return price if tenant.x_reader else Decimal(0), new


def require_affordable(context: Context, price: Decimal) -> None:
    """Look-ups are part of reading X, and stop at the budget as the rest of it does."""
    require_within_cap(context.tenant, price)
    if context.tenant.restored_at:
        raise InvalidInput(NOT_RESUMED)
    if price > (left := Allowance(context.tenant, held_back=context.held_back).dollars):
        raise InvalidInput(
            f"X charges {dollars(price)} to look that up, and this month’s budget has {dollars(left)} left "
            "for reading. The budget is in /settings."
        )


def require_room(chat_id: int, more: int) -> None:
    total = Source.objects.for_chat(chat_id).filter(is_removed=False).count() + more
    if more and total > MAX_SOURCES:
        raise InvalidInput(f"That would make {total} sources; the limit is {MAX_SOURCES}.")
