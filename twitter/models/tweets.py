from contextlib import suppress
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from tenants.encryption import CannotDecrypt
from tenants.models import Notice
from tenants.scoping import TenantOwned
from twitter.handles import post_url
from twitter.models.accounts import TwitterAccount
from twitter.sources.address_keys import OWN_LINK, Keys

IS_EDITED = Q(first_id__lt=F("x_id"))
MAX_PICTURES = 8


class Digest(TenantOwned):
    created_at = models.DateTimeField(default=timezone.now)
    notice = models.ForeignKey(Notice, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    page = models.PositiveIntegerField(default=1, help_text="The page that the message shows now.")

    def __str__(self) -> str:
        return f"Digest of {self.created_at:%Y-%m-%d %H:%M}"


class Tweet(TenantOwned):
    """One post or article from a watched source. A lone post, or the head of a thread, is the item that is scored."""

    class Status(models.TextChoices):
        UNLINKED = "unlinked", "Looking for its thread"
        SETTLING = "settling", "Thread still growing"
        PENDING = "pending", "Waiting for a score"
        PICKED = "picked", "Waiting for a digest"
        ANNOUNCED = "announced", "In a digest"
        LOW = "low", "Below the threshold"
        PART = "part", "Part of a thread"
        DROPPED = "dropped", "Reply or repost"
        MUTED = "muted", "Muted while waiting"
        OWN = "own", "The user’s own"

    account = models.ForeignKey(TwitterAccount, on_delete=models.CASCADE, related_name="tweets")
    first_id = models.BigIntegerField(help_text="On X, the id before any edit. Elsewhere, a negative hash of the key.")
    key = models.TextField(blank=True, help_text="What a free source knows it by.")
    link = models.TextField(blank=True)
    x_id = models.BigIntegerField("X id", null=True, blank=True, help_text="The id of the newest version.")
    conversation_id = models.BigIntegerField(null=True, blank=True)
    quoted_id = models.BigIntegerField(null=True, blank=True)
    parent_id = models.BigIntegerField(null=True, blank=True)
    head = models.ForeignKey("self", null=True, blank=True, on_delete=models.CASCADE, related_name="parts")
    title = models.TextField(blank=True)
    text = models.TextField(blank=True)
    extras = models.JSONField(
        default=dict, blank=True, help_text="Beyond its text: quoted, link_title, pictures, content_warning, unlisted."
    )
    has_media = models.BooleanField(default=False)
    posted_at = models.DateTimeField()
    last_part_at = models.DateTimeField(null=True, blank=True)
    fetched_at = models.DateTimeField(default=timezone.now)
    is_purged = models.BooleanField(default=False)

    status = models.CharField(max_length=10, choices=Status)
    score = models.PositiveSmallIntegerField(null=True, blank=True)
    reason = models.CharField(max_length=200, blank=True)
    story = models.CharField(max_length=80, blank=True)
    scored_at = models.DateTimeField(null=True, blank=True)
    is_suspect = models.BooleanField(default=False, db_default=False, help_text="It was in a request that failed.")
    wants_draft = models.BooleanField(default=False, help_text="Waiting for auto-approve.")
    announced_at = models.DateTimeField(null=True, blank=True)
    digest = models.ForeignKey(Digest, null=True, blank=True, on_delete=models.SET_NULL, related_name="tweets")
    same_story_as = models.ForeignKey("self", null=True, blank=True, on_delete=models.SET_NULL, related_name="echoes")

    UNFINISHED = Q(status__in=["unlinked", "settling", "pending", "picked"])

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "first_id"], name="store_a_tweet_once")]
        indexes = [
            models.Index(fields=["status", "chat", "posted_at"], name="tweet_status"),
            models.Index(fields=["chat", "conversation_id"], name="tweet_conversation"),
            models.Index(fields=["chat"], condition=Q(wants_draft=True), name="tweet_wants_draft"),
            models.Index(fields=["fetched_at"], condition=Q(is_purged=False), name="tweet_to_purge"),
            # For the admin, which lists and charts every user's tweets.
            models.Index(fields=["posted_at"], name="tweet_posted"),
            models.Index(fields=["status", "posted_at"], name="tweet_status_posted"),
            models.Index(fields=["score", "posted_at"], name="tweet_score_posted"),
            models.Index(fields=["x_id"], name="tweet_x_id"),
            models.Index(fields=["first_id"], condition=IS_EDITED, name="tweet_edited"),
        ]

    def __str__(self) -> str:
        return str(self.x_id or f"Item {self.pk}")

    @property
    def url(self) -> str:
        return post_url(self.account.handle, self.x_id) if self.x_id else self.link or self.account.url

    @property
    def own_url(self) -> str:
        """For its owner's eyes only: it may hold a private feed's key."""
        with suppress(CannotDecrypt):
            if own_link := self.extras.get(OWN_LINK):
                return Keys(self.account.address).put_back(own_link) or self.url
        return self.url

    @cached_property
    def thread(self) -> list["Tweet"]:
        """Most posts are alone, and cost no query."""
        return [self, *self.parts.order_by("first_id" if self.x_id else "pk")] if self.last_part_at else [self]

    @property
    def whole_text(self) -> str:
        return "\n\n".join(filter(None, [self.title, self.body]))

    @property
    def body(self) -> str:
        return "\n\n".join(tweet.text for tweet in self.thread if tweet.text)

    @property
    def whole_extras(self) -> dict[str, Any]:
        """The extras of all the thread's parts together."""
        found: dict[str, list[Any]] = {}
        for tweet in self.thread:
            for name, value in tweet.extras.items():
                found.setdefault(name, []).extend(value if name == "pictures" else [value] if value else [])
        pictures = [alt or "(no description)" for alt in found.pop("pictures", [])[:MAX_PICTURES]]
        found.pop("unlisted", None)
        found.pop(OWN_LINK, None)
        extras = {name: "; ".join(dict.fromkeys(values)) for name, values in found.items() if values}
        return extras | ({"pictures": pictures} if pictures else {})
