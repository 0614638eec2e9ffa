from functools import cached_property

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from tenants.scoping import TenantOwned
from tenants.sealing import Sealed
from twitter.models.public import PublicFeed, digest_of

DEFAULT_THRESHOLD = 6
MAX_ACCOUNTS = 500


def fresh_start() -> dict[str, object]:
    """The fields that have an account read from now on."""
    no_gap = {"gap_after_id": None, "gap_before_id": None, "gap_posts_read": 0}
    return {"watch_from": timezone.now(), "cursor": {}, "since_id": None, **no_gap}


def key_of(kind: str, address: str) -> str:
    return digest_of(kind, address) if kind == TwitterAccount.Kind.FEED else address


class TwitterAccount(TenantOwned, Sealed):
    """A source that one user watches: an account on a network, a feed or a repository."""

    class Kind(models.TextChoices):
        X = "x", "X"
        FEED = "feed"
        GITHUB = "github", "GitHub"
        BLUESKY = "bluesky"
        MASTODON = "mastodon"

    outlives_its_key = True

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.X)
    x_id = models.BigIntegerField("X id", null=True, blank=True)
    key = models.TextField(blank=True, help_text="A free source's address. A feed's is sealed, and this is its hash.")
    page_url = models.TextField(blank=True)
    feed = models.ForeignKey(PublicFeed, null=True, blank=True, on_delete=models.PROTECT, related_name="watchers")
    handle = models.CharField(max_length=300, help_text="A feed's is its title.")
    name = models.CharField(max_length=200, blank=True)
    bio = models.TextField(blank=True)

    is_paused = models.BooleanField(default=False)
    is_removed = models.BooleanField(default=False, help_text="Kept so that its posts are never announced again.")
    threshold = models.PositiveSmallIntegerField(
        default=DEFAULT_THRESHOLD, validators=[MinValueValidator(1), MaxValueValidator(10)]
    )
    has_own_threshold = models.BooleanField(default=False, help_text="Otherwise it follows the user's default.")
    is_mine = models.BooleanField(
        "the user’s own", default=False, db_default=False, help_text="Its news is announced rather than scored."
    )
    is_private = models.BooleanField(
        default=False, db_default=False, help_text="A repository that is read only with the user's token."
    )
    shipped_until = models.DateTimeField(null=True, blank=True, help_text="How far it has been read with that token.")
    auto_approve = models.BooleanField(default=False)
    tone = models.CharField(max_length=200, blank=True)
    language = models.CharField(max_length=200, blank=True)
    hashtags = models.CharField(max_length=200, blank=True)
    use_picture = models.BooleanField(default=False, help_text="Show the model the post's picture when drafting.")

    watch_from = models.DateTimeField(default=timezone.now)
    cursor = models.JSONField(default=dict, blank=True, help_text="A free source's place among its feed's entries.")
    since_id = models.BigIntegerField(null=True, blank=True, help_text="The newest post read.")
    gap_after_id = models.BigIntegerField(null=True, blank=True, help_text="Posts between the two gap ids are unread.")
    gap_before_id = models.BigIntegerField(null=True, blank=True)
    gap_posts_read = models.PositiveIntegerField(default=0, help_text="How many were read above the gap.")
    posts_since_overview = models.PositiveIntegerField(default=0)

    last_polled_at = models.DateTimeField(null=True, blank=True)
    next_poll_at = models.DateTimeField(null=True, blank=True, help_text="When X's rate limit resets.")
    last_error = models.TextField(blank=True)
    trouble = models.CharField(max_length=16, blank=True, help_text="Set while the user has been told of one.")

    class Meta:
        verbose_name = "watched account"
        constraints = [
            models.UniqueConstraint(fields=["chat", "x_id"], name="watch_an_account_once"),
            models.UniqueConstraint(fields=["chat", "feed"], name="watch_a_feed_once"),
            models.UniqueConstraint(
                fields=["chat", "key"], condition=models.Q(is_private=True), name="watch_a_private_repository_once"
            ),
            models.CheckConstraint(
                condition=models.Q(kind="x", x_id__isnull=False)
                | (~models.Q(kind="x") & models.Q(feed__isnull=False, is_private=False))
                | models.Q(kind="github", feed=None, is_private=True, is_mine=True),
                name="account_has_a_source",
            ),
            models.CheckConstraint(condition=models.Q(threshold__range=(1, 10)), name="threshold_is_a_score"),
            models.CheckConstraint(
                condition=models.Q(is_paused=True) | models.Q(is_removed=False), name="removed_account_is_paused"
            ),
        ]
        indexes = [models.Index(fields=["chat"], condition=models.Q(is_paused=False), name="account_watched")]

    def __str__(self) -> str:
        return f"@{self.handle}" if self.is_person else self.handle

    @classmethod
    def storing(cls, chat_id: int, kind: str, address: str) -> dict[str, str]:
        """The fields that hold this address. Any feed's may be a credential."""
        key = key_of(kind, address)
        return {"key": key, "sealed": "" if key == address else cls.seal(chat_id, {"address": address})}

    @cached_property
    def address(self) -> str:
        """For fetching, and for its owner's eyes. Empty once the key that sealed it has been given up."""
        return self.unseal().get("address", "") if self.kind == self.Kind.FEED else self.key

    @property
    def public_address(self) -> str:
        return self.feed.host if self.kind == self.Kind.FEED and self.feed else self.key

    @property
    def is_on_x(self) -> bool:
        return self.kind == self.Kind.X

    @property
    def is_person(self) -> bool:
        """Whether it has a handle and writes posts, rather than a title and articles."""
        return self.kind not in (self.Kind.FEED, self.Kind.GITHUB)

    @property
    def x_user_id(self) -> int:
        """`x_id`, for code that has only accounts on X."""
        assert self.x_id is not None
        return self.x_id

    @property
    def url(self) -> str:
        return f"https://x.com/{self.handle}" if self.is_on_x else self.page_url

    @property
    def has_gap(self) -> bool:
        return self.gap_before_id is not None

    @property
    def description(self) -> dict[str, str]:
        """What the model is told about this author."""
        overview: AccountOverview | None = getattr(self, "overview", None)
        written = {field: getattr(overview, field) for field in AccountOverview.FIELDS} if overview else {}
        return {"bio": self.bio, **written}


class AccountOverview(TenantOwned):
    FIELDS = ("persona", "topics", "style", "recent_themes")
    MAX_LENGTH = 300

    account = models.OneToOneField(TwitterAccount, on_delete=models.CASCADE, related_name="overview")
    persona = models.CharField(max_length=MAX_LENGTH, blank=True)
    topics = models.CharField(max_length=MAX_LENGTH, blank=True)
    style = models.CharField(max_length=MAX_LENGTH, blank=True)
    recent_themes = models.CharField(max_length=MAX_LENGTH, blank=True)
    edited_fields = models.JSONField(default=list, blank=True, help_text="A refresh leaves these as they are.")
    refreshed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.persona or "Overview"
