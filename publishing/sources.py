"""The post that a draft is about."""

from dataclasses import dataclass
from typing import Self

from tenants.budget import require_within_cap
from tenants.context import Context
from tenants.ledger import x_price
from twitter.explaining import find_tweet
from twitter.handles import PostLink, post_url
from twitter.models import Tweet, TwitterAccount


@dataclass(frozen=True)
class Source:
    id: int
    first_id: int
    author_id: int
    handle: str
    text: str
    has_media: bool
    account: TwitterAccount | None

    @property
    def url(self) -> str:
        return post_url(self.handle, self.id)

    @classmethod
    def of(cls, tweet: Tweet) -> Self:
        account = tweet.account
        return cls(tweet.x_id, tweet.first_id, account.x_id, account.handle, tweet.whole_text, tweet.has_media, account)


def find_source(context: Context, link: PostLink) -> Source:
    """From the stored text if there is any, which is free, and otherwise from X."""
    tweet = find_tweet(context.chat_id, link.id)
    if tweet and tweet.text:
        return Source.of(tweet)
    require_within_cap(context.tenant, x_price("post_read"))
    post = context.x.post(link.id)
    if post.latest_id != post.id:
        post = context.x.post(post.latest_id)
    account = TwitterAccount.objects.for_chat(context.chat_id).filter(x_id=post.author_id).first()
    handle = account.handle if account else link.handle or ""
    return Source(post.id, post.first_id, post.author_id, handle, post.text, bool(post.media_ids), account)
