"""What has been fetched from public addresses. No user owns these rows, and nothing read with a token goes in them."""

import hashlib
from contextlib import suppress
from typing import Any

from django.db import models
from django.utils import timezone

from tenants.keys.encryption import CannotDecrypt
from tenants.keys.sealing import Sealed
from tenants.parsing.storable import storable_json

# The part of a cursor that is an address, and so may hold a key.
_MOVED_TO = "moved_to"


def digest_of(kind: str, address: str) -> str:
    return hashlib.sha256(f"{kind} {address}".encode()).hexdigest()


class PublicFeed(Sealed):
    """One free source, however many users watch it."""

    sealed_as = "PublicFeed"
    chat_id = 0  # it is sealed for no user
    outlives_its_key = True

    key = models.CharField(max_length=64, unique=True, help_text="A hash of the address, which may hold a secret.")
    host = models.CharField(max_length=300, blank=True, db_index=True)
    has_turn = models.BooleanField(default=False, help_text="On a host that has more feeds than it allows fetches.")
    cursor = models.JSONField(default=dict, blank=True, help_text="The source's own: validators, and what it has seen.")
    last_number = models.PositiveIntegerField(default=0, help_text="Of its newest entry.")

    checked_at = models.DateTimeField(null=True, blank=True)
    next_check_at = models.DateTimeField(null=True, blank=True, help_text="Set by a back-off, or by the publisher.")
    claim = models.UUIDField(null=True, blank=True)
    claimed_until = models.DateTimeField(null=True, blank=True)

    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)
    trouble = models.CharField(max_length=16, blank=True, help_text="Set once its watchers should be told.")

    # Annotated by `shared_feeds.refresh`: what the account is called now, if its source keeps that in the cursor.
    handle: str | None

    def __str__(self) -> str:
        return f"Public feed {self.pk}"

    @property
    def place(self) -> dict[str, Any]:
        """The whole cursor. Without its key, a feed that has moved is found again by its redirect."""
        with suppress(CannotDecrypt):
            return self.cursor | self.unseal()
        return self.cursor

    @classmethod
    def storing(cls, place: dict[str, Any]) -> dict[str, Any]:
        """The fields that hold this cursor."""
        cursor = storable_json(place)
        moved_to = cursor.pop(_MOVED_TO, None)
        return {"cursor": cursor, "sealed": cls.seal(cls.chat_id, {_MOVED_TO: moved_to}) if moved_to else ""}


class PublicEntry(models.Model):
    """Something new in a public feed, kept until every watcher has had time to take it."""

    feed = models.ForeignKey(PublicFeed, on_delete=models.CASCADE, related_name="entries")
    number = models.PositiveIntegerField()
    content = models.JSONField()
    follows_a_gap = models.BooleanField(default=False, help_text="More came before it than one fetch takes.")
    found_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name_plural = "public entries"
        constraints = [models.UniqueConstraint(fields=["feed", "number"], name="one_entry_a_number")]

    def __str__(self) -> str:
        return f"Entry {self.number} of feed {self.feed_id}"
