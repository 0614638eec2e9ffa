"""The post that a draft is about."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tenants.budget import require_within_cap
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.ledger import x_price
from twitter.explaining import find_tweet
from twitter.handles import PostLink, post_url
from twitter.links import read_link
from twitter.models import Tweet, TwitterAccount
from twitter.quotes import says_too_little
from twitter.sources.text import MAX_TEXT, without_tracking

# A feed's item with fewer bytes of words than this under its title has none, or only "Comments" and a count of points.
_ENOUGH_OF_AN_ARTICLE = 80


@dataclass(frozen=True)
class Source:
    id: int | None  # on X, as is the author's
    first_id: int
    author_id: int | None
    handle: str
    text: str
    has_media: bool
    account: TwitterAccount | None
    link: str = ""
    extras: dict[str, Any] = field(default_factory=dict)
    reason: str = ""  # why scoring picked it

    @property
    def url(self) -> str:
        return post_url(self.handle, self.id) if self.id else without_tracking(self.link)

    @classmethod
    def of(cls, tweet: Tweet) -> Self:
        account = tweet.account
        return cls(
            id=tweet.x_id,
            first_id=tweet.first_id,
            author_id=account.x_id,
            handle=account.handle,
            text=tweet.whole_text,
            has_media=tweet.has_media,
            account=account,
            link=tweet.link,
            extras=tweet.whole_extras,
            reason=tweet.reason if tweet.score else "",
        )

    @property
    def is_own_work(self) -> bool:
        return self.account is not None and self.account.is_mine and not self.account.is_person


def find_source(context: Context, link: PostLink) -> Source:
    """From the stored text if there is any, which is free, and otherwise from X."""
    tweet = find_tweet(context.chat_id, link.id)
    if tweet and tweet.text:
        return source_of(context, tweet)
    require_within_cap(context.tenant, x_price("post_read"))
    post = context.x.post(link.id)
    if post.latest_id != post.id:
        post = context.x.post(post.latest_id)
    account = TwitterAccount.objects.for_chat(context.chat_id).filter(x_id=post.author_id).first()
    handle = account.handle if account else link.handle or ""
    extras = post.extras | _quoted(context, post.quoted_id, post.text)
    return Source(post.id, post.first_id, post.author_id, handle, post.text, bool(post.media_ids), account, "", extras)


def source_of(context: Context, tweet: Tweet) -> Source:
    """A stored item, with its article or the post that it quotes, if that is needed and was not read for scoring."""
    if "quoted" not in tweet.extras:
        tweet.extras |= _quoted(context, tweet.quoted_id, tweet.whole_text)
    return with_article(context, tweet)


def with_article(context: Context, tweet: Tweet) -> Source:
    """A stored item. If its feed gave little more than a title, the article is read, which is free."""
    source = Source.of(tweet)
    is_bare = tweet.account.kind == TwitterAccount.Kind.FEED and says_too_little(tweet.body, _ENOUGH_OF_AN_ARTICLE)
    is_article = tweet.link and tweet.link != tweet.account.url
    # A draft from the title is better than none.
    with suppress(InvalidInput):
        if is_bare and is_article and context.has_model and not (page := read_link(context, source.url)).is_private:
            return replace(source, text=f"{source.text}\n\n{page.text}")
    return source


def _quoted(context: Context, quoted_id: int | None, own_words: str) -> dict[str, str]:
    # A draft without it is better than none.
    with suppress(InvalidInput, ServiceError):
        if quoted_id and says_too_little(own_words) and context.has_model:
            require_within_cap(context.tenant, x_price("post_read"))
            return {"quoted": context.x.post(quoted_id).text[:MAX_TEXT]}
    return {}
