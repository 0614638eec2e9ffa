"""The post or article that a draft is about."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tenants.billing.budget import require_within_cap
from tenants.billing.ledger import x_price
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.articles.reading import is_thin, read_articles
from twitter.digests.explaining import find_tweet
from twitter.models import Item, Source, TwitterAccount
from twitter.sources import github
from twitter.sources.text import MAX_TEXT, without_tracking
from twitter.sources.x.handles import PostLink, post_url
from twitter.sources.x.quotes import says_too_little

_QUOTED = 100
# Quoting a post should not notify the people whom it names.
_LINK_OR_MARK = re.compile(r"https?://\S+|(?<!\w)@")


@dataclass(frozen=True)
class Subject:
    link: str
    text: str
    handle: str = ""
    source: Source | None = None  # if the user watches it
    article: str = ""  # as an Item has it, and so is `version`
    version: str = ""
    author: str = ""  # the id of whoever wrote that version
    has_media: bool = False
    extras: dict[str, Any] = field(default_factory=dict)
    reason: str = ""  # why scoring picked it

    @property
    def url(self) -> str:
        return without_tracking(self.link)

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(
            link=item.link,
            text=item.whole_text,
            handle=item.author or item.source.handle,
            source=item.source,
            article=item.article,
            version=item.version,
            author=item.source.key if item.version else "",
            has_media=item.has_media,
            extras=item.whole_extras,
            reason=item.reason if item.score else "",
        )

    @property
    def is_own_work(self) -> bool:
        return self.source is not None and self.source.is_mine and not self.source.is_person


def find_subject(context: Context, link: PostLink) -> Subject:
    """From the stored text if there is any, which is free, and otherwise from X."""
    item = find_tweet(context.chat_id, link.id)
    if item and item.text:
        return subject_of(context, item)
    require_within_cap(context.tenant, x_price("post_read"))
    post = context.x.post(link.id)
    if post.latest_id != post.id:
        post = context.x.post(post.latest_id)
    source = TwitterAccount.objects.for_chat(context.chat_id).filter(key=str(post.author_id)).first()
    handle = source.handle if source else link.handle or ""
    extras = post.extras | _quoted(context, post.quoted_id, post.text)
    ids = str(post.first_id), str(post.id), str(post.author_id)
    return Subject(post_url(handle, post.id), post.text, handle, source, *ids, bool(post.media_ids), extras)


def subject_of(context: Context, item: Item) -> Subject:
    """A stored item, with its article or the post that it quotes, if that is needed and was not read for scoring."""
    if "quoted" not in item.extras:
        item.extras |= _quoted(context, int(item.quoted or 0), item.whole_text)
    return with_article(context, item)


def with_article(context: Context, item: Item) -> Subject:
    """A stored item. If its source gave little more than a title, the article is read, which is free.

    A draft from the title is better than none, and the item's `page_error` then says why it is all there was.
    """
    if is_thin(item) and context.has_model:
        read_articles(context, [item])
    return replace(Subject.of(item), text=item.with_article)


def headline_of(item: Item) -> str:
    """For the user to write on. A post has no title, and its words are someone else's, so they are quoted."""
    if item.title:
        return f"{item.source.handle} {item.title}" if item.source.kind == github.KIND else item.title
    words = " ".join(_LINK_OR_MARK.sub("", item.text).split())
    opening = words if len(words) <= _QUOTED else words[:_QUOTED].rsplit(" ", 1)[0] + "…"
    return opening and f"“{opening}”"


def _quoted(context: Context, quoted_id: int | None, own_words: str) -> dict[str, str]:
    # A draft without it is better than none.
    with suppress(InvalidInput, ServiceError):
        if quoted_id and says_too_little(own_words) and context.has_model:
            require_within_cap(context.tenant, x_price("post_read"))
            return {"quoted": context.x.post(quoted_id).text[:MAX_TEXT]}
    return {}
