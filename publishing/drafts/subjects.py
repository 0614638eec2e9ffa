"""The post or article that a draft is about."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tenants.billing.budget import require_within_cap
from tenants.billing.ledger import x_price
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.articles.links import read_link
from twitter.digests.explaining import find_tweet
from twitter.models import Item, Source, TwitterAccount
from twitter.sources.feeds import site
from twitter.sources.text import MAX_TEXT, without_tracking
from twitter.sources.x.handles import PostLink, post_url
from twitter.sources.x.quotes import says_too_little

# A feed's item with fewer bytes of words than this under its title has none, or only "Comments" and a count of points.
_ENOUGH_OF_AN_ARTICLE = 80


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
            handle=item.source.handle,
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
    """A stored item. If its feed gave little more than a title, the article is read, which is free."""
    subject = Subject.of(item)
    is_bare = item.source.kind == site.KIND and says_too_little(item.body, _ENOUGH_OF_AN_ARTICLE)
    is_article = item.link and item.link != item.source.page_url
    # A draft from the title is better than none.
    with suppress(InvalidInput):
        if is_bare and is_article and context.has_model and not (page := read_link(context, subject.url)).is_private:
            return replace(subject, text=f"{subject.text}\n\n{page.text}")
    return subject


def _quoted(context: Context, quoted_id: int | None, own_words: str) -> dict[str, str]:
    # A draft without it is better than none.
    with suppress(InvalidInput, ServiceError):
        if quoted_id and says_too_little(own_words) and context.has_model:
            require_within_cap(context.tenant, x_price("post_read"))
            return {"quoted": context.x.post(quoted_id).text[:MAX_TEXT]}
    return {}
