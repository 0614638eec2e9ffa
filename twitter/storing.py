"""Turning posts from X into rows, each once."""

from collections.abc import Sequence

from django.db.models import QuerySet

from tenants import precompiled
from tenants.clients.x.objects import Post
from twitter.digests import refresh_digest_of
from twitter.models import Tweet, TwitterAccount


def store_posts(account: TwitterAccount, posts: Sequence[Post]) -> int:
    """Returns how many were new and worth reading. Call it in a transaction."""
    newest = {post.first_id: post for post in sorted(posts, key=lambda post: post.id)}
    for tweet in _already_stored(account.chat_id, list(newest)):
        post = newest.pop(tweet.first_id)
        if post.id > tweet.x_id:
            _apply_edit(tweet, post)
    created = Tweet.objects.for_chat(account.chat_id).bulk_create(_new_tweet(account, post) for post in newest.values())
    return sum(tweet.status != Tweet.Status.DROPPED for tweet in created)


@precompiled.select
def _already_stored(chat_id: int, first_ids: list[int]) -> QuerySet[Tweet]:
    return Tweet.objects.for_chat(chat_id).filter(first_id__in=first_ids)


def _new_tweet(account: TwitterAccount, post: Post) -> Tweet:
    if post.is_repost or post.replies_to_someone_else or post.author_id != account.x_id:
        status = Tweet.Status.DROPPED
    else:
        status = Tweet.Status.UNLINKED if post.parent_id else Tweet.Status.PENDING
    return Tweet(
        account=account,
        first_id=post.first_id,
        x_id=post.id,
        conversation_id=post.conversation_id,
        parent_id=post.parent_id,
        text="" if status == Tweet.Status.DROPPED else post.text,
        has_media=bool(post.media_ids),
        posted_at=post.created_at,
        status=status,
    )


def _apply_edit(tweet: Tweet, post: Post) -> None:
    tweet.x_id = post.id
    if tweet.status != Tweet.Status.DROPPED:
        tweet.text, tweet.has_media = post.text, bool(post.media_ids)
    if tweet.status in (Tweet.Status.LOW, Tweet.Status.PICKED):
        tweet.status = Tweet.Status.PENDING
    tweet.save(update_fields=["x_id", "text", "has_media", "status"])
    refresh_digest_of(tweet.head or tweet)
