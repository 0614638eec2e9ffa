"""Answers a read with only the fields asked for, in the request's vocabulary, and bills what it returns."""

from collections.abc import Sequence
from decimal import Decimal

from ..pictures import dimensions
from ..wire import Json
from . import billing, problems
from .call import Call
from .display import display
from .models import Media, Post, User


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_SHARED_FIELDS = _names(
    """article article_title attachments card_uri community_id context_annotations conversation_id created_at
    display_text_range edit_controls entities geo id lang media_metadata non_public_metrics organic_metrics
    paid_partnership possibly_sensitive promoted_metrics public_metrics reply_settings scopes source text withheld"""
)
TWEET_FIELDS = _SHARED_FIELDS | _names(
    "author_id edit_history_tweet_ids in_reply_to_user_id note_tweet referenced_tweets"
)
POST_FIELDS = _SHARED_FIELDS | {"note_post"}
ANY_POST_FIELD = TWEET_FIELDS | POST_FIELDS | {"referenced_posts", "edit_history_post_ids"}
USER_FIELDS = _names(
    """confirmed_email connection_status created_at description entities id is_identity_verified location name parody
    profile_banner_url profile_image_url protected public_metrics receives_your_dm subscription subscription_type url
    username verified verified_followers_count verified_type withheld"""
)
MEDIA_FIELDS = _names("alt_text duration_ms height media_key preview_image_url public_metrics type url variants width")
EXPANSIONS = _names(
    """article.cover_media article.media_entities attachments.media_keys attachments.poll_ids author_id geo.place_id
    edit_history_post_ids edit_history_tweet_ids entities.mentions.username in_reply_to_user_id referenced_posts
    referenced_tweets.id referenced_tweets.id.author_id"""
)
USER_PARAMETERS = _names("user.fields tweet.fields post.fields expansions")
POST_PARAMETERS = USER_PARAMETERS | {"media.fields", "poll.fields", "place.fields"}


class View:
    def __init__(self, call: Call) -> None:
        self.call = call
        query = call.request.query
        if "post.fields" in query and "tweet.fields" in query:
            raise problems.invalid("Only one of `tweet.fields` and `post.fields` may be given")
        self.expansions = call.choices("expansions", EXPANSIONS)
        says_post = "post.fields" in query or ("tweet.fields" not in query and "referenced_posts" in self.expansions)
        self.noun = "post" if says_post else "tweet"
        # A name from the other vocabulary is dropped without a word, as X does.
        self.fields = call.choices(f"{self.noun}.fields", ANY_POST_FIELD) & (POST_FIELDS if says_post else TWEET_FIELDS)
        self.fields |= self.expansions & {"author_id", "in_reply_to_user_id"}
        self.expands_references = any(name.startswith(f"referenced_{self.noun}s") for name in self.expansions)
        if self.expands_references:
            self.fields.add(f"referenced_{self.noun}s")
        if "attachments.media_keys" in self.expansions:
            self.fields.add("attachments")
        self.user_fields = call.choices("user.fields", USER_FIELDS)
        self.media_fields = call.choices("media.fields", MEDIA_FIELDS)

    def posts(self, posts: Sequence[Post], errors: Sequence[Json] = (), price: Decimal = billing.POST_READ) -> Json:
        problems_found = list(errors)
        answer: Json = {}
        if posts:
            answer["data"] = [self._post(post, price) for post in posts]
            answer["includes"] = self._includes(posts, problems_found)
        answer["errors"] = problems_found
        return {key: value for key, value in answer.items() if value}

    def user(self, user: User, billed: bool = True) -> Json:
        if billed:
            self.call.account.read_user(user.id)
        optional = {
            "created_at": "2021-06-02T08:00:00.000Z",
            "description": user.bio,
            "protected": user.protected,
            "verified": user.premium,
            "verified_type": "blue" if user.premium else "none",
            "subscription_type": "Premium" if user.premium and user is self.call.user else "None",
            "profile_image_url": f"{self.call.world.url}/pictures/avatar-{user.id}.png",
            "public_metrics": {
                "followers_count": user.followers,
                "following_count": 0,
                f"{self.noun}_count": len(user.timeline),
                "listed_count": 0,
            },
        }
        return {"id": str(user.id), "name": user.name, "username": user.handle} | _pick(optional, self.user_fields)

    def _post(self, post: Post, price: Decimal) -> Json:
        self.call.account.read_post(post.id, price)
        main, note = display(post)
        metrics = dict(post.metrics)
        if self.noun == "post":
            metrics["repost_count"] = metrics.pop("retweet_count", 0)
        optional = {
            "author_id": str(post.author.id),
            "created_at": post.created_at.strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "conversation_id": str(post.conversation_id),
            "in_reply_to_user_id": post.parent and str(post.parent.author.id),
            f"referenced_{self.noun}s": [{"type": kind, "id": str(to.id)} for kind, to in post.references] or None,
            f"note_{self.noun}": note and _pick({"text": note.text, "entities": note.entities() or None}),
            "article": post.article and {"title": post.article[0], "plain_text": post.article[1]},
            "entities": main.entities() or None,
            "attachments": {"media_keys": [media.key for media in post.media]} if post.media else None,
            "public_metrics": metrics,
            "lang": "en",
            "possibly_sensitive": False,
            "reply_settings": "everyone",
        }
        history = [str(post_id) for post_id in post.history]
        always = {"id": str(post.id), "text": main.text, f"edit_history_{self.noun}_ids": history}
        return always | _pick(optional, self.fields)

    def _includes(self, posts: Sequence[Post], errors: list[Json]) -> Json:
        referenced = []
        if self.expands_references:
            for target in dict.fromkeys(target for post in posts for _, target in post.references):
                if error := unavailable(self.call, target.id, f"referenced_{self.noun}s.id"):
                    errors.append(error)
                else:
                    referenced.append(target)
        users = []
        if "author_id" in self.expansions:
            users += [post.author for post in posts]
        if "in_reply_to_user_id" in self.expansions:
            users += [post.parent.author for post in posts if post.parent]
        if "referenced_tweets.id.author_id" in self.expansions:
            users += [post.author for post in referenced]
        media = [item for post in posts for item in post.media] if "attachments.media_keys" in self.expansions else []
        includes = {
            f"{self.noun}s": [self._post(post, billing.POST_READ) for post in referenced],
            "users": [self.user(user) for user in dict.fromkeys(users)],
            "media": [self._media(item) for item in dict.fromkeys(media)],
        }
        return {key: value for key, value in includes.items() if value}

    def _media(self, media: Media) -> Json:
        address = "url" if media.kind == "photo" else "preview_image_url"
        optional: Json = {address: f"{self.call.world.url}/pictures/{media.id}.png", "alt_text": media.alt_text}
        if self.media_fields & {"width", "height"}:
            optional["width"], optional["height"] = dimensions(media.data)
        return {"media_key": media.key, "type": media.kind} | _pick(optional, self.media_fields)


def unavailable(call: Call, post_id: int, parameter: str) -> Json | None:
    """Why the caller cannot see this post, if they cannot."""
    post = call.world.posts.get(post_id)
    if post is None or post.deleted or post.author.deleted:
        return problems.not_found("tweet", parameter, post_id)
    if not post.author.is_visible_to(call.user):
        return problems.not_authorized("tweet", parameter, post_id)
    return None


def _pick(values: Json, wanted: set[str] | None = None) -> Json:
    return {key: value for key, value in values.items() if value is not None and (wanted is None or key in wanted)}
