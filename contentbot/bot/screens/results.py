"""What was published, and how it did."""

from functools import partial

from django.core.paginator import Paginator

from contentbot.bot.messages import Values, screen, words
from contentbot.bot.screens.variants import Names
from publishing import stats
from publishing.measuring import MAX_MEASURED
from publishing.networks import is_by_hand, rules_of
from publishing.published import describe, published_posts
from tenants.connections import Accounts
from tenants.models import Tenant

_PAGE_SIZE = 5
_MOST_BARS = 5


@screen("posts")
def posts(user: Tenant, *, search: str = "", page: int = 1, **_: object) -> Values:
    shown = Paginator(published_posts(user.chat_id, search=search), _PAGE_SIZE).get_page(page)
    names = Names(Accounts(user))
    rows = [
        {"number": number, "draft": post.draft, "on": [(names.short(on.connection), on) for on in post.publications]}
        for number, post in enumerate(describe(user, shown), start=shown.start_index())
    ]
    return {"page": shown, "rows": rows}


@screen("stats")
def show_stats(user: Tenant, **_: object) -> Values:
    found, accounts = stats.stats_of(user), Accounts(user)
    prices = (rules_of(each).numbers_price() for each in accounts.connected if not is_by_hand(each))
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
    from contentbot.bot.chart import Bar, Panel, draw  # Pillow is loaded only by processes that meet a picture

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
