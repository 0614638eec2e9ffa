from functools import cached_property

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from tenants.models import Notice
from tenants.scoping import TenantOwned
from twitter.handles import post_url
from twitter.models.accounts import TwitterAccount

IS_EDITED = Q(first_id__lt=F("x_id"))


class Digest(TenantOwned):
    created_at = models.DateTimeField(default=timezone.now)
    notice = models.ForeignKey(Notice, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    page = models.PositiveIntegerField(default=1, help_text="The page that the message shows now.")

    def __str__(self) -> str:
        return f"Digest of {self.created_at:%Y-%m-%d %H:%M}"


class Tweet(TenantOwned):
    """One post by a watched account. A lone post, or the head of a thread, is the item that is scored."""

    class Status(models.TextChoices):
        UNLINKED = "unlinked", "Looking for its thread"
        SETTLING = "settling", "Thread still growing"
        PENDING = "pending", "Waiting for a score"
        PICKED = "picked", "Waiting for a digest"
        ANNOUNCED = "announced", "In a digest"
        LOW = "low", "Below the threshold"
        PART = "part", "Part of a thread"
        DROPPED = "dropped", "Reply or repost"

    account = models.ForeignKey(TwitterAccount, on_delete=models.CASCADE, related_name="tweets")
    first_id = models.BigIntegerField(help_text="The id before any edit.")
    x_id = models.BigIntegerField("X id", help_text="The id of the newest version.")
    conversation_id = models.BigIntegerField()
    parent_id = models.BigIntegerField(null=True, blank=True)
    head = models.ForeignKey("self", null=True, blank=True, on_delete=models.CASCADE, related_name="parts")
    text = models.TextField(blank=True)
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
        return str(self.x_id)

    @property
    def url(self) -> str:
        return post_url(self.account.handle, self.x_id)

    @cached_property
    def thread(self) -> list["Tweet"]:
        """Most posts are alone, and cost no query."""
        return [self, *self.parts.order_by("first_id")] if self.last_part_at else [self]

    @property
    def whole_text(self) -> str:
        return "\n\n".join(tweet.text for tweet in self.thread if tweet.text)
