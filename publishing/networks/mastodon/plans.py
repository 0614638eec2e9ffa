"""What is written down before a post is sent, and when its idempotency key still guards a resend."""

from datetime import timedelta
from uuid import uuid4

from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field

from publishing.networks.mastodon.reading_back import Anchor

# Mastodon keeps a key for an hour from when it is first used.
_KEY_LIFE = timedelta(minutes=50)


class Key(BaseModel):
    value: str = Field(default_factory=lambda: uuid4().hex)
    made_at: AwareDatetime = Field(default_factory=timezone.now)
    doubts: int = 0  # how many earlier requests with it may have arrived

    @property
    def is_fresh(self) -> bool:
        return timedelta() <= timezone.now() - self.made_at < _KEY_LIFE


class Approved(BaseModel):
    """What the user asked for. A server does not compare a key's requests, so a key is only ever for one of these."""

    text: str
    media_ids: list[str]
    options: dict[str, str]
    parent_id: str | None
    quote_url: str
    reply_url: str


class Plan(BaseModel):
    approved: Approved
    text: str  # as it is sent
    reply_to: str | None
    quote: str | None
    anchor: Anchor
    key: Key = Field(default_factory=Key)
