"""Reading an article before it is scored, where its headline is promising and is all that its source gave."""

from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from tenants.context import Context
from twitter.articles.reading import has_article, is_thin, read_articles
from twitter.models import Item

# From this score up, the built-in ranking has more for a headline than against it.
_PROMISING = 6
_MOST_IN_A_CYCLE = 20
# Scoring and the digest are waiting.
_SECONDS = 20


def mere_headlines(context: Context, items: Iterable[Item]) -> list[Item]:
    """The new items whose articles may be read unasked."""
    new = (item for item in items if item.status == Item.Status.PENDING and not (item.page_text or item.page_error))
    thin = (item for item in new if has_article(item) and is_thin(item))
    return [item for item in thin if item.is_public and not _leaves_private_network(context, item)]


def read_promising(context: Context, scores: Mapping[Item, int | None]) -> None:
    """Given each headline's built-in score. With none, a link item's article is still read for a language model."""
    promising = [
        item
        for item, score in scores.items()
        if (score >= min(item.source.threshold, _PROMISING) if score else context.has_model and item.discussion)
    ]
    promising.sort(key=lambda item: -(scores[item] or 0))
    with context.deadline.narrowed(min(_SECONDS, context.deadline.remaining / 2)):
        read_articles(context, promising[:_MOST_IN_A_CYCLE])


def _leaves_private_network(context: Context, item: Item) -> bool:
    """What a feed on the operator's own network links to is not for outside hosts to learn."""
    feed, page = (context.web().is_opened(urlsplit(link).hostname or "") for link in (item.source.address, item.link))
    return feed and not page
