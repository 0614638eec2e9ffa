"""What was published, and how it did."""

from functools import partial

from django.core.paginator import Paginator

from contentbot.bot.outbox.messages import Values, screen, words
from contentbot.bot.screens.variants import Names
from publishing.models import Draft
from publishing.networks import can_read, rules_of
from publishing.results import stats
from publishing.results.measuring import MAX_MEASURED
from publishing.results.published import Numbers, published_posts
from tenants.connections import Accounts
from tenants.models import Tenant

_PAGE_SIZE = 5
_MOST_BARS = 5


@screen("posts")
def posts(user: Tenant, *, search: str = "", page: int = 1, **_: object) -> Values:
    shown = Paginator(published_posts(user.chat_id, search=search), _PAGE_SIZE).get_page(page)
    accounts = Accounts(user)
    rows = [{"number": number, **_post(draft, accounts)} for number, draft in enumerate(shown, shown.start_index())]
    return {"page": shown, "rows": rows}


def _post(draft: Draft, accounts: Accounts) -> Values:
    up = sorted((each for each in draft.chosen if each.status == Draft.Status.PUBLISHED), key=lambda each: each.pk)
    on = [(Names(accounts).short(accounts[each.connection_id]), each.url, Numbers.of(each.metrics)) for each in up]
    # The draft's own words may have gone to no account.
    is_tailored = up and all(each.own_texts for each in up)
    return {"draft": draft, "text": up[0].text if is_tailored else draft.text, "on": on}


@screen("stats")
def show_stats(user: Tenant, **_: object) -> Values:
    found, accounts = stats.stats_of(user), Accounts(user)
    prices = (rules_of(each).numbers_price() for each in accounts.connected if can_read(each))
    return {
        "stats": found,
        "sources": found.sources[:_MOST_BARS] if any(source.key for source in found.sources) else [],
        "hours": ([result.key for result in found.best_hours] * 3)[:3],
        "price": max(prices, default=0),
        "limits": {
            "weeks": stats.WEEKS,
            "posts": stats.MIN_POSTS_FOR_SLOTS,
            "an_hour": stats.MIN_POSTS_AN_HOUR,
            "a_day": MAX_MEASURED,
        },
        "picture": partial(_picture, found, Names(accounts)) if found.posts else None,
    }


def _picture(found: stats.Stats, names: Names) -> bytes:
    from contentbot.bot.outbox.chart import Bar, Panel, draw  # Pillow is loaded only by processes that meet a picture

    by_week, by_account, by_hour, by_source, own_words = words("stats_picture").splitlines()
    weeks = [Bar(f"{week.key.day} {week.key:%b}", week.reactions if week.posts else None) for week in found.weeks]
    accounts = [Bar(f"{names.short(each.key)} ({each.posts})", each.average) for each in found.accounts[:_MOST_BARS]]
    at = {hour.key: hour.average for hour in found.hours}
    sources = [
        Bar(f"{rank}. {each.key or own_words} ({each.posts})", each.average)
        for rank, each in enumerate(found.sources[:_MOST_BARS], start=1)
    ]
    return draw(
        [
            Panel(by_week, weeks, is_upright=True),
            Panel(by_account, accounts, is_upright=False),
            Panel(by_hour, [Bar(str(hour), at.get(hour)) for hour in range(min(at), max(at) + 1)], is_upright=True),
            Panel(by_source, sources, is_upright=False),
        ]
    )
