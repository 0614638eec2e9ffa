"""The buttons under a digest."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from publishing.composing import draft_from_item
from publishing.drafting import draft_commentary
from publishing.drafts import live_draft_about
from publishing.selection import find
from publishing.sources import Source, find_source
from publishing.text.requests import asks_for_thread, is_request
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter import taste
from twitter.explaining import find_tweet
from twitter.handles import PostLink
from twitter.models import Digest, Tweet


@routes.button("page")
def turn_page(chat: Chat, digest_id: int, page: int) -> None:
    if not Digest.objects.for_chat(chat.id).filter(pk=digest_id).update(page=page % 10_000):
        raise Digest.DoesNotExist
    chat.show("digest", digest_id=digest_id)
    chat.carry_on()


@routes.button("rate")
def rate(chat: Chat, tweet_id: int, liked: bool) -> None:
    _record(chat, Tweet.objects.for_chat(chat.id).get(pk=tweet_id), liked=liked)
    chat.toast = "liked" if liked else "disliked"
    chat.carry_on()


@routes.button("review")
def review(chat: Chat, draft_id: int) -> None:
    """Opening an auto-approved draft counts as drafting from its post."""
    draft = find(chat.id, draft_id).draft
    if tweet := find_tweet(chat.id, draft.source_first_id or 0):
        _record(chat, tweet, liked=True)
    chat.say("draft", draft_id=draft.pk)


@routes.button("comment")
def comment(chat: Chat, tweet_id: int) -> None:
    tweet = Tweet.objects.for_chat(chat.id).get(pk=tweet_id)
    if draft := live_draft_about(chat.id, tweet.first_id):
        _record(chat, tweet, liked=True)
        chat.say("draft", draft_id=draft.pk)
    elif tweet.x_id:
        chat.later(comment_on, post_id=tweet.x_id, handle=tweet.account.handle, angle="")
    elif tweet.is_purged:
        raise InvalidInput("I no longer have that item’s text. Send me your own words, with its link.")
    else:
        chat.later(comment_on_item, tweet_id=tweet.pk)


@routes.job("comment_on")
def comment_on(chat: Chat, context: Context, *, post_id: int, handle: str | None, angle: str) -> None:
    # Without a model, this fails before X is paid for the post.
    _ = context.model
    source = find_source(context, PostLink(post_id, handle, ""))
    as_thread = is_request(f"{angle} {source.url}") and asks_for_thread(angle)
    chat.show("draft", draft_id=draft_commentary(context, source, instruction=angle, as_thread=as_thread).pk)


@routes.job("comment_on_item")
def comment_on_item(chat: Chat, context: Context, *, tweet_id: int) -> None:
    chat.show("draft", draft_id=draft_from_item(context, tweet_id).pk)


def _record(chat: Chat, tweet: Tweet, *, liked: bool) -> None:
    source = Source.of(tweet)
    taste.record_feedback(chat.id, first_id=source.first_id, author=source.handle, text=source.text, liked=liked)
