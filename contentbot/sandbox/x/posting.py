"""The endpoints that create and delete posts."""

import time
from decimal import Decimal

from ..wire import Json
from . import billing, problems, text
from .call import Call, as_id, checked_object
from .display import display
from .models import Media, Post
from .reading import names
from .view import unavailable

_BODY = {
    "text": str,
    "reply": dict,
    "media": dict,
    "quote_tweet_id": str,
    "reply_settings": str,
    "poll": dict,
    "made_with_ai": bool,
    "paid_partnership": bool,
}
_REPLY = {"in_reply_to_tweet_id": str, "auto_populate_reply_metadata": bool, "exclude_reply_user_ids": list}
_MEDIA = {"media_ids": list, "tagged_user_ids": list}


def create(call: Call) -> Json:
    body = checked_object(call.request.json, _BODY)
    submitted = body.get("text", "")
    media = _media(call, body["media"]) if "media" in body else []
    if not (submitted.strip() or media):
        raise problems.invalid("Please include either text or media in your Tweet.")
    parent = _parent(call, body["reply"]) if "reply" in body else None
    quoted = _quoted(call, body["quote_tweet_id"]) if "quote_tweet_id" in body else None
    _check_text(call, text.normalise(submitted))
    if parent and parent.author is not call.user and not submitted.startswith(f"@{parent.author.handle} "):
        # It does not count towards the length.
        submitted = f"@{parent.author.handle} {submitted}"
        _check_new(call, text.normalise(submitted))

    post = call.world.post(call.user, submitted, reply_to=parent, quote=quoted)
    post.media = media
    post.made_with_ai = body.get("made_with_ai", False)
    call.account.charge(_price(post))
    return {"data": {"id": str(post.id), "text": display(post)[0].text, "edit_history_tweet_ids": [str(post.id)]}}


def delete(call: Call) -> Json:
    post = call.world.posts.get(call.path_id)
    if post is None or post.deleted or not call.world.deletes_posts:
        return {"data": {"deleted": False}}
    if post.author is not call.user:
        raise problems.forbidden(problems.NOT_PERMITTED)
    call.world.delete(post)
    call.account.charge(billing.DELETE)
    return {"data": {"deleted": True}}


def repost(call: Call) -> Json:
    post_id = as_id("tweet_id", checked_object(call.request.json, {"tweet_id": str}, ["tweet_id"])["tweet_id"])
    if call.path_id != call.user.id or unavailable(call, post_id, "tweet_id"):
        raise problems.forbidden(problems.NOT_PERMITTED)
    if not any(post.reposted and post.reposted.id == post_id for post in call.world.posts_by(call.user)):
        call.world.repost(call.user, post_id)
    call.account.charge(billing.REPOST)
    return {"data": {"retweeted": True}}


def _media(call: Call, value: Json) -> list[Media]:
    ids = checked_object(value, _MEDIA, ["media_ids"], "$.media")["media_ids"]
    if not ids:
        raise problems.invalid("$.media.media_ids: there must be a minimum of 1 items in the array")
    if len(ids) > 4:
        raise problems.invalid("$.media.media_ids: there must be a maximum of 4 items in the array")
    found = [call.world.media.get(as_id("media.media_ids", media_id)) for media_id in ids]
    usable = [
        media
        for media in found
        if media and media.owner is call.user and media.state == "succeeded" and media.expires_at > time.time()
    ]
    if len(usable) < len(ids) or (len(ids) > 1 and any(media.kind != "photo" for media in usable)):
        raise problems.invalid("Your media IDs are invalid.", **{"media.media_ids": ",".join(ids)})
    return usable


def _parent(call: Call, value: Json) -> Post:
    reply = checked_object(value, _REPLY, ["in_reply_to_tweet_id"], "$.reply")
    parent_id = as_id("reply.in_reply_to_tweet_id", reply["in_reply_to_tweet_id"])
    if unavailable(call, parent_id, "id"):
        raise problems.forbidden(problems.PARENT_MISSING)
    parent = call.world.posts[parent_id]
    if call.world.parent_lag and call.world.now() - parent.timestamp < call.world.parent_lag:
        raise problems.forbidden(problems.PARENT_MISSING)
    if not _invites(parent, call):
        raise problems.forbidden(problems.NOT_SUMMONED)
    return parent


def _quoted(call: Call, value: str) -> Post:
    quoted_id = as_id("quote_tweet_id", value)
    if unavailable(call, quoted_id, "id"):
        raise problems.forbidden(problems.NOT_PERMITTED if call.world.allows_quotes else problems.NOT_SUMMONED)
    quoted = call.world.posts[quoted_id]
    if not (call.world.allows_quotes or _invites(quoted, call)):
        raise problems.forbidden(problems.NOT_SUMMONED)
    return quoted


def _invites(post: Post, call: Call) -> bool:
    return (
        post.author is call.user
        or (post.quoted is not None and post.quoted.author is call.user)
        or names(post, call.user)
    )


def _check_text(call: Call, normalised: str) -> None:
    if text.weighted_length(normalised) > (text.PREMIUM_LIMIT if call.user.premium else text.LIMIT):
        raise problems.forbidden(problems.NOT_PERMITTED)
    if len(text.CASHTAG.findall(normalised)) > 1:
        raise problems.forbidden(problems.CASHTAGS)
    _check_new(call, normalised)


def _check_new(call: Call, normalised: str) -> None:
    if call.world.refuses_duplicates and normalised and call.user.live_texts[normalised]:
        raise problems.forbidden(problems.DUPLICATE)


def _price(post: Post) -> Decimal:
    if text.LINK.search(post.text):
        return billing.POST_WITH_LINK
    if post.parent and post.parent.author is not post.author:
        return billing.SUMMONED_REPLY
    return billing.POST
