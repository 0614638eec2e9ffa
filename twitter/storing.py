"""Turning posts and articles into rows, each once."""

import hashlib
from collections.abc import Sequence

from django.db.models import F

from tenants.clients.x.objects import Post
from tenants.storable import storable_json
from twitter.digests import refresh_digest_of
from twitter.models import Tweet, TwitterAccount
from twitter.sources.base import Entry


def store_posts(account: TwitterAccount, posts: Sequence[Post]) -> int:
    """Returns how many were new and worth reading. Call it in a transaction."""
    newest = {post.first_id: post for post in sorted(posts, key=lambda post: post.id)}
    for tweet in _already_stored(account.chat_id, list(newest)):
        post = newest.pop(tweet.first_id)
        if post.id > (tweet.x_id or 0):
            _apply_edit(tweet, post)
    created = Tweet.objects.for_chat(account.chat_id).bulk_create(_new_tweet(account, post) for post in newest.values())
    return sum(tweet.status != Tweet.Status.DROPPED for tweet in created)


def store_entries(account: TwitterAccount, entries: Sequence[Entry]) -> int:
    """Returns how many were new. A thread that is known gains its new parts. Call it in a transaction."""
    tweets = Tweet.objects.for_chat(account.chat_id)
    numbers = [_number_of(each) for entry in entries for each in (entry, *entry.parts)]
    known = {tweet.first_id: tweet for tweet in tweets.filter(first_id__in=numbers)}
    heads = {_number_of(entry): _new_item(account, entry) for entry in entries if _number_of(entry) not in known}
    known |= {tweet.first_id: tweet for tweet in tweets.bulk_create(heads.values())}
    for entry in entries:
        if parts := [_new_item(account, part) for part in entry.parts if _number_of(part) not in known]:
            head = known[_number_of(entry)]
            _add_parts(head.head or head, parts)
            known |= {part.first_id: part for part in parts}
    if heads:
        row = TwitterAccount.objects.for_chat(account.chat_id).filter(pk=account.pk)
        row.update(posts_since_overview=F("posts_since_overview") + len(heads))
    return len(heads)


def _number_of(entry: Entry) -> int:
    """Ratings and drafts name an item by number. These are negative, so none is ever one of X's."""
    return -1 - (int.from_bytes(hashlib.sha256(entry.key.encode(errors="replace")).digest()[:8]) >> 2)


def _new_item(account: TwitterAccount, entry: Entry) -> Tweet:
    fields = storable_json(entry.model_dump(exclude={"parts"}))
    has_media = "pictures" in entry.extras
    return Tweet(
        account=account, first_id=_number_of(entry), has_media=has_media, status=Tweet.Status.PENDING, **fields
    )


def _add_parts(head: Tweet, parts: list[Tweet]) -> None:
    for part in parts:
        part.head, part.status = head, Tweet.Status.PART
    Tweet.objects.for_chat(head.chat_id).bulk_create(parts)
    head.last_part_at = parts[-1].posted_at
    head.status = Tweet.Status.ANNOUNCED if head.announced_at else Tweet.Status.PENDING
    head.save(update_fields=["last_part_at", "status"])
    refresh_digest_of(head)


def _already_stored(chat_id: int, first_ids: list[int]) -> list[Tweet]:
    return list(Tweet.objects.for_chat(chat_id).filter(first_id__in=first_ids))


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
        extras={} if status == Tweet.Status.DROPPED else post.extras,
        quoted_id=post.quoted_id,
        has_media=bool(post.media_ids),
        posted_at=post.created_at,
        status=status,
    )


def _apply_edit(tweet: Tweet, post: Post) -> None:
    tweet.x_id = post.id
    if tweet.status != Tweet.Status.DROPPED:
        tweet.text, tweet.has_media, tweet.extras = post.text, bool(post.media_ids), post.extras
    if tweet.status in (Tweet.Status.LOW, Tweet.Status.PICKED):
        tweet.status = Tweet.Status.PENDING
    tweet.save(update_fields=["x_id", "text", "extras", "has_media", "status"])
    refresh_digest_of(tweet.head or tweet)
