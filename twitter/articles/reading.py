"""The article behind an item. It is read once, and then kept with the item as `page_text`."""

from collections.abc import Collection

from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.articles.shared_pages import read_alone, read_shared
from twitter.models import Item
from twitter.sources import github
from twitter.sources.feeds.address_keys import Keys
from twitter.sources.text import without_tracking
from twitter.sources.x.handles import names_x
from twitter.sources.x.quotes import says_too_little

# With fewer bytes of words than this under its title, an item is little more than a headline.
_ENOUGH_OF_AN_ARTICLE = 80


def has_article(item: Item) -> bool:
    """Whether its link may lead to more than it has. A post and a release come whole, and X shows robots nothing."""
    is_whole = item.is_post or item.source.kind == github.KIND
    return not is_whole and item.link not in ("", item.source.page_url) and not names_x(item.link)


def is_thin(item: Item) -> bool:
    """Whether its source gave only a headline, or a note by whoever submitted the link."""
    return bool(item.discussion) or says_too_little(item.body, _ENOUGH_OF_AN_ARTICLE)


def is_unread(item: Item) -> bool:
    """Whether a headline is all there is to go on, because its article could not be read."""
    return bool(item.page_error) and is_thin(item)


def can_read(item: Item) -> bool:
    return not item.is_purged and bool(item.whole_text or has_article(item))


def read_articles(context: Context, items: Collection[Item]) -> None:
    """Give each item that has an article its `page_text`, or else a `page_error`."""
    unread = [item for item in items if has_article(item) and not item.page_text and not item.is_purged]
    public = {item: _page_at(item.link) for item in unread if item.is_public}
    private = {item: _page_at(item.own_url) for item in unread if item not in public}
    for links, read in ((public, read_shared), (private, read_alone)):
        outcomes = read(context, set(links.values())) if links else {}
        for item, link in links.items():
            if isinstance(outcome := outcomes[link], ServiceError):
                item.page_error = str(outcome)
            else:
                keys = Keys("" if item in public else item.source.address)
                item.page_text, item.page_picture = keys.out_of_text(outcome.text), keys.out_of_link(outcome.picture)
                item.page_error = item.summary = ""
    rows = Item.objects.for_chat(context.chat_id).filter(is_purged=False)
    rows.bulk_update(unread, ["page_text", "page_picture", "page_error", "summary"])


def read_item(context: Context, item: Item) -> str:
    """All that there is to read. If that is only what its source gave, `page_error` says why."""
    if item.is_purged:
        raise InvalidInput("I no longer have that item’s text, only its link.")
    read_articles(context, [item])
    if is_unread(item):
        raise InvalidInput(f"I could not read the article. {item.page_error}")
    return item.full_text


def _page_at(link: str) -> str:
    return without_tracking(link).partition("#")[0]
