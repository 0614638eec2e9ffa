"""Reading each source's latest items, whatever their age, so that a newcomer need not wait for news."""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial

from django.db import transaction

from tenants.budget import Allowance
from tenants.clients.errors import ServiceError
from tenants.clients.x.client import MIN_PAGE
from tenants.clients.x.objects import id_time
from tenants.context import Context
from tenants.ledger import x_price
from twitter import fetching
from twitter.models import TwitterAccount
from twitter.polling import left_out_by_x
from twitter.sharing import fetch, pace_of
from twitter.sources.base import LATEST, Fetched
from twitter.storing import store_entries, store_posts

Failures = list[tuple[str, str]]


def catch_up_price(accounts_on_x: int) -> Decimal:
    return accounts_on_x * LATEST * x_price("post_read")


def catch_up(
    context: Context,
    accounts: list[TwitterAccount],
    *,
    allowance: Allowance | None = None,
    in_hand: Mapping[int, Fetched] | None = None,
) -> Failures:
    """Store the items for scoring, and name each source that could not be read, with the reason.

    `in_hand` has, by account id, first fetches that have just been made.
    """
    outcomes: dict[TwitterAccount, Fetched | ServiceError] = {}
    calls = {}
    for account in accounts:
        if in_hand and account.pk in in_hand:
            outcomes[account] = in_hand[account.pk]
        elif not account.is_on_x and not account.is_private:
            try:
                calls[account] = pace_of(account)._replace(purpose="catch-ups"), partial(fetch, account, {})
            except ServiceError as error:
                outcomes[account] = error
    for some in fetching.within_limits(context, calls):
        outcomes |= some
    for account, outcome in outcomes.items():
        if isinstance(outcome, Fetched):
            with transaction.atomic():
                store_entries(account, outcome.entries[-LATEST:])
    failures = [(str(account), str(error)) for account, error in outcomes.items() if isinstance(error, ServiceError)]
    on_x = [account for account in accounts if account.is_on_x]
    return failures + _catch_up_on_x(context, on_x, allowance or Allowance(context.tenant))


def _catch_up_on_x(context: Context, accounts: list[TwitterAccount], allowance: Allowance) -> Failures:
    failures = []
    for account in accounts:
        if not (size := allowance.take(account.x_user_id, most=LATEST, least=MIN_PAGE)):
            failures.append((str(account), "The budget does not cover it today."))
            continue
        try:
            page = context.x.timeline(account.x_user_id, size=size, exclude=left_out_by_x())
        except ServiceError as error:
            failures.append((str(account), str(error)))
        else:
            with transaction.atomic():
                store_posts(account, page.posts)
                ids = [post.id for post in page.posts]
                if ids and id_time(min(ids)) < account.watch_from:
                    # They reach back to when watching began, so polling can go on from the newest.
                    row = TwitterAccount.objects.for_chat(account.chat_id).filter(pk=account.pk, since_id=None)
                    row.update(since_id=max(ids))
    return failures
