from contextlib import suppress
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.functional import cached_property

from tenants.keys.encryption import CannotDecrypt
from tenants.models import Notice
from tenants.scoping import TenantOwned
from twitter.models.sources import Source
from twitter.sources.feeds.address_keys import OWN_LINK, Keys, holds_a_key
from twitter.sources.web import path_of

MAX_PICTURES = 8


class Digest(TenantOwned):
    created_at = models.DateTimeField(default=timezone.now)
    notice = models.ForeignKey(Notice, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    page = models.PositiveIntegerField(default=1, help_text="The page that the message shows now.")

    def __str__(self) -> str:
        return f"Digest of {self.created_at:%Y-%m-%d %H:%M}"


class Item(TenantOwned):
    """One post or article from one source. A lone post, or the head of a thread, is what is scored."""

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
        FILTERED = "filtered", "Has a muted word"
        REPEAT = "repeat", "Already told from another source"
        OWN = "own", "The user’s own"

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="items")
    key = models.TextField(help_text="What its source knows it by, for good.")
    article = models.TextField(help_text="Shared with its copies in the user's other sources.")
    link = models.TextField(blank=True)
    discussion = models.TextField(blank=True, db_default="", help_text="Where an aggregator discusses the link.")
    author = models.TextField(blank=True, db_default="", help_text="A handle, if its source has many people's posts.")
    version = models.TextField(blank=True, help_text="Its newest id, where an edit gives it a new one.")
    conversation = models.TextField(
        blank=True, help_text="Where a thread's posts come one by one, the key of its first."
    )
    parent = models.TextField(blank=True, help_text="The id of the post that it answers, until threads are joined.")
    quoted = models.TextField(blank=True, help_text="The id of a post that it quotes, if reading that costs.")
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

    page_text = models.TextField(blank=True, db_default="", default="", help_text="The article, once it has been read.")
    page_picture = models.TextField(blank=True, db_default="", default="", help_text="The address of its lead picture.")
    page_error = models.TextField(blank=True, db_default="", default="", help_text="Why the article could not be read.")
    summary = models.TextField(blank=True, db_default="", default="")
    phrase = models.TextField(blank=True, db_default="", default="", help_text="The muted or followed one that it has.")
    saved_at = models.DateTimeField(null=True, blank=True)
    is_in_roundup = models.BooleanField(default=False, db_default=False, help_text="Chosen for the next one.")

    status = models.CharField(max_length=10, choices=Status)
    score = models.PositiveSmallIntegerField(null=True, blank=True)
    relevance = models.FloatField(null=True, blank=True, help_text="From 0 to 1. It orders one user's items.")
    ranked_on = models.CharField(
        max_length=16,
        blank=True,
        default="",
        db_default="",
        help_text="Set while the rank is the built-in one and may change: a hash of what it went by.",
    )
    skips_threshold = models.BooleanField(default=False, db_default=False, help_text="It is shown whatever its score.")
    reason = models.CharField(max_length=200, blank=True)
    story = models.CharField(max_length=80, blank=True)
    scored_at = models.DateTimeField(null=True, blank=True)
    is_suspect = models.BooleanField(default=False, db_default=False, help_text="It was in a request that failed.")
    wants_draft = models.BooleanField(default=False, help_text="Waiting for auto-approve.")
    announced_at = models.DateTimeField(null=True, blank=True)
    digest = models.ForeignKey(Digest, null=True, blank=True, on_delete=models.SET_NULL, related_name="items")
    same_story_as = models.ForeignKey("self", null=True, blank=True, on_delete=models.SET_NULL, related_name="echoes")

    NO_DESCRIPTION = "(no description)"
    UNFINISHED = Q(status__in=["unlinked", "settling", "pending", "picked"])

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="store_an_item_once")]
        indexes = [
            models.Index(fields=["article", "chat"], name="item_article"),
            models.Index(fields=["version"], name="item_version"),
            models.Index(fields=["status", "chat", "posted_at"], name="item_status"),
            # Low items pile up for good, and only the recent ones are looked at again.
            models.Index(fields=["status", "chat", "scored_at"], condition=Q(status="low"), name="item_low"),
            models.Index(fields=["chat", "conversation"], name="item_conversation"),
            models.Index(fields=["chat"], condition=Q(wants_draft=True), name="item_wants_draft"),
            models.Index(fields=["fetched_at"], condition=Q(is_purged=False), name="item_to_purge"),
            models.Index(fields=["chat", "saved_at"], condition=Q(saved_at__isnull=False), name="item_saved"),
            # For the admin, which lists and charts every user's items.
            models.Index(fields=["posted_at"], name="item_posted"),
            models.Index(fields=["status", "posted_at"], name="item_status_posted"),
            models.Index(fields=["score", "posted_at"], name="item_score_posted"),
        ]

    def __str__(self) -> str:
        return self.version or f"Item {self.pk}"

    @property
    def url(self) -> str:
        return self.link or self.source.page_url

    @property
    def byline(self) -> str:
        return f"@{self.author}" if self.author else str(self.source)

    @property
    def is_post(self) -> bool:
        """Whether it is someone's post on a network, and not an article."""
        return bool(self.author) or self.source.is_person

    @property
    def is_public(self) -> bool:
        """Whether it was fetched for all its watchers, at an address that holds no key."""
        return self.source.feed_id is not None and not holds_a_key(self.source.address)

    @property
    def own_url(self) -> str:
        """For its owner's eyes only: it may hold a private feed's key."""
        with suppress(CannotDecrypt):
            if own_link := self.extras.get(OWN_LINK):
                return Keys(self.source.address).put_back(own_link) or self.url
        return self.url

    @cached_property
    def thread(self) -> list["Item"]:
        """Most posts are alone, and cost no query."""
        if not self.last_part_at:
            return [self]
        # Parts that come one by one come in any order, and their keys are numbers.
        return [self, *self.parts.order_by(*(Length("key"), "key") if self.conversation else ("pk",))]

    @property
    def whole_text(self) -> str:
        return "\n\n".join(filter(None, [self.title, self.body]))

    @property
    def body(self) -> str:
        return "\n\n".join(item.text for item in self.thread if item.text)

    @property
    def full_text(self) -> str:
        """Its article's text, unless its source gave more."""
        return max(self.body, self.page_text, key=len)

    @property
    def with_article(self) -> str:
        """For a model. A link item's own text is a note by whoever submitted it, and any other's starts the article."""
        if len(self.page_text) <= len(self.body):
            return self.whole_text
        return "\n\n".join(filter(None, [self.title, self.body if self.discussion else "", self.page_text]))

    @property
    def site(self) -> str:
        return path_of(self.url)[0]

    @property
    def whole_extras(self) -> dict[str, Any]:
        """The extras of all the thread's parts together."""
        found: dict[str, list[Any]] = {}
        for item in self.thread:
            for name, value in item.extras.items():
                found.setdefault(name, []).extend(value if name == "pictures" else [value] if value else [])
        pictures = [alt or self.NO_DESCRIPTION for alt in found.pop("pictures", [])[:MAX_PICTURES]]
        found.pop("unlisted", None)
        found.pop(OWN_LINK, None)
        extras = {name: "; ".join(dict.fromkeys(values)) for name, values in found.items() if values}
        return extras | ({"pictures": pictures} if pictures else {})
