from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from tenants.keys.sealing import Sealed
from tenants.scoping import TenantOwned
from twitter.models.folders import Folder
from twitter.models.public import PublicFeed, digest_of
from twitter.sources.base import Profile

DEFAULT_THRESHOLD = 6
MAX_SOURCES = 500
RUNNING = {"is_paused": False, "is_paused_with_folder": False, "is_removed": False}
_SEALED = "sealed:"


def fresh_start() -> dict[str, object]:
    """The fields that have a source read from now on."""
    return {"watch_from": timezone.now(), "cursor": {}}


def sealed_key(kind: str, address: str) -> str:
    return _SEALED + digest_of(kind, address)


def key_of(profile: Profile) -> str:
    return sealed_key(profile.kind, profile.address) if profile.is_secret else profile.address


class Source(TenantOwned, Sealed):
    """Something that one user watches: a feed, a repository, an account on a network, or a topic."""

    sealed_as = "Source"
    outlives_its_key = True

    kind = models.CharField(max_length=20, help_text="Which reader it has.")
    key = models.TextField(
        help_text="Its address or id. If that may be a credential, it is sealed and this is its hash."
    )
    page_url = models.TextField(blank=True)
    feed = models.ForeignKey(PublicFeed, null=True, blank=True, on_delete=models.PROTECT, related_name="watchers")
    is_person = models.BooleanField(default=True, help_text="It has a handle and posts, not a title and articles.")
    handle = models.CharField(max_length=300, help_text="A feed's is its title.")
    name = models.CharField(max_length=200, blank=True)
    bio = models.TextField(blank=True)

    folder = models.ForeignKey(Folder, null=True, blank=True, on_delete=models.SET_NULL, related_name="sources")
    is_paused = models.BooleanField(default=False)
    is_paused_with_folder = models.BooleanField(default=False, db_default=False)
    is_removed = models.BooleanField(default=False, help_text="Kept so that its posts are never announced again.")
    threshold = models.PositiveSmallIntegerField(
        default=DEFAULT_THRESHOLD, validators=[MinValueValidator(1), MaxValueValidator(10)]
    )
    has_own_threshold = models.BooleanField(default=False, help_text="Otherwise it follows its folder or its user.")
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
    cursor = models.JSONField(default=dict, blank=True, help_text="How far it has been read, in its reader's terms.")
    posts_since_overview = models.PositiveIntegerField(default=0)
    last_polled_at = models.DateTimeField(null=True, blank=True)
    next_poll_at = models.DateTimeField(null=True, blank=True, help_text="When this user's rate limit there resets.")
    last_error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chat", "kind", "key"], name="watch_a_source_once"),
            models.CheckConstraint(
                condition=models.Q(is_private=False) | models.Q(feed=None, is_mine=True),
                name="private_source_is_not_shared",
            ),
            models.CheckConstraint(condition=models.Q(threshold__range=(1, 10)), name="threshold_is_a_score"),
            models.CheckConstraint(
                condition=models.Q(is_paused=True) | models.Q(is_removed=False), name="removed_source_is_paused"
            ),
        ]
        indexes = [models.Index(fields=["chat"], condition=models.Q(is_paused=False), name="source_watched")]

    def __str__(self) -> str:
        return f"@{self.handle}" if self.is_person else self.handle

    @cached_property
    def address(self) -> str:
        """For fetching, and for its owner's eyes. Empty once the key that sealed it has been given up."""
        return self.unseal().get("address", "") if self.key.startswith(_SEALED) else self.key

    @property
    def public_address(self) -> str:
        return self.feed.host if self.key.startswith(_SEALED) and self.feed else self.key

    @property
    def profile(self) -> Profile:
        return Profile(self.kind, self.address, self.handle, self.name, self.bio, self.page_url, self.is_person)

    @property
    def description(self) -> dict[str, str]:
        """What the model is told about this author."""
        overview: SourceOverview | None = getattr(self, "overview", None)
        written = {field: getattr(overview, field) for field in SourceOverview.FIELDS} if overview else {}
        return {"bio": self.bio, **written}


class SourceOverview(TenantOwned):
    FIELDS = ("persona", "topics", "style", "recent_themes")
    MAX_LENGTH = 300

    source = models.OneToOneField(Source, on_delete=models.CASCADE, related_name="overview")
    persona = models.CharField(max_length=MAX_LENGTH, blank=True)
    topics = models.CharField(max_length=MAX_LENGTH, blank=True)
    style = models.CharField(max_length=MAX_LENGTH, blank=True)
    recent_themes = models.CharField(max_length=MAX_LENGTH, blank=True)
    edited_fields = models.JSONField(default=list, blank=True, help_text="A refresh leaves these as they are.")
    refreshed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.persona or "Overview"
