"""What a Mastodon server answers with, cut down to what publishing needs."""

import re
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

Json = dict[str, Any]
# Text that means something only on the server that gave it, and that goes into paths.
Id = Annotated[str, Field(pattern=r"^[\w-][\w.-]*$", max_length=100)]
Limit = Annotated[int, Field(gt=0)]

_QUOTES_FROM_API_VERSION = 7
# Other servers add their own name in brackets, or after a plus sign.
_MASTODON_VERSION = re.compile(r"([4-9]|[1-9]\d)\.\d+\.\d+(-[\w.-]+)?(\+(glitch|hometown|pr-)[\w.-]*)?")


class _Answer(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


class Instance(_Answer):
    """A server's limits, under the names that it uses. The defaults stand in for what it does not state."""

    version: str = Field("", max_length=200)
    api_version: int = 0
    domain: str = Field("", pattern=r"^[\w.:-]*$", max_length=260)
    max_characters: Limit = 500
    characters_reserved_per_url: Limit = 23
    max_media_attachments: Limit = 4
    description_limit: Limit = 1500
    image_size_limit: Limit = 10 * 2**20
    image_matrix_limit: Limit = 4096 * 4096
    video_size_limit: Limit = 40 * 2**20
    video_matrix_limit: Limit = 1920 * 1200
    video_frame_rate_limit: Limit = 60

    @classmethod
    def stated_in(cls, answer: Json) -> Self:
        """Read either version of the answer. A value that makes no sense counts as not stated."""
        configuration = _object(answer.get("configuration"))
        stated = {
            "version": answer.get("version"),
            "api_version": _object(answer.get("api_versions")).get("mastodon"),
            "domain": str(answer.get("domain") or answer.get("uri") or "").rpartition("://")[2],
            "max_characters": answer.get("max_toot_chars"),
            **_object(configuration.get("statuses")),
            **_object(configuration.get("media_attachments")),
        }
        sound: Json = {}
        for name in cls.model_fields.keys() & stated.keys():
            with suppress(ValidationError):
                sound[name] = getattr(cls.model_validate({name: stated[name]}), name)
        return cls(**sound)

    @property
    def is_mastodon(self) -> bool:
        """Whether it is Mastodon itself, and not another server with the same API."""
        return bool(_MASTODON_VERSION.fullmatch(self.version))

    @property
    def honours_keys(self) -> bool:
        """Whether it is known to post nothing more for a repeated `Idempotency-Key`. Some imitate its version too."""
        return self.is_mastodon and self.api_version > 0

    @property
    def checks_verifiers(self) -> bool:
        """Whether a code works only for the sign-in that asked for it, so that users can share an app. From 4.3."""
        return self.is_mastodon and self.api_version > 0

    @property
    def has_followers_only(self) -> bool:
        """snac2 takes such a post, and addresses it to nobody."""
        return "snac" not in self.version

    @property
    def has_quotes(self) -> bool:
        return self.api_version >= _QUOTES_FROM_API_VERSION


class Preferences(_Answer):
    privacy: str = "public"
    language: str = ""


class Account(_Answer):
    id: Id
    username: str = Field(pattern=r"^[\w.-]+$", max_length=100)
    url: str = ""
    source: Preferences = Preferences()  # given only to its owner


class Attachment(_Answer):
    id: str


class Upload(_Answer):
    id: Id


class QuoteApproval(_Answer):
    current_user: str = "unknown"


class Status(_Answer):
    id: Id
    created_at: AwareDatetime
    edited_at: AwareDatetime | None = None
    uri: str
    url: str = ""
    account: Account
    in_reply_to_id: str | None = None
    content: str = ""  # HTML
    text: str = ""  # as it was typed; few servers give it
    spoiler_text: str = ""
    visibility: str = "public"
    reblog: Json | None = None
    media_attachments: list[Attachment] = []
    mentions: list[Json] = []
    quote_approval: QuoteApproval = QuoteApproval()
    favourites_count: int = 0
    reblogs_count: int = 0
    replies_count: int = 0
    quotes_count: int = 0


class Statuses(_Answer):
    statuses: list[Status]


class Notification(_Answer):
    id: Id
    type: str
    created_at: AwareDatetime
    account: Json = {}
    status: Json | None = None  # left as it is, so that one stranger's odd post does not spoil the page


class App(_Answer):
    client_id: str = Field(min_length=1, max_length=200)
    client_secret: str = Field(min_length=1, max_length=200, repr=False)


class Token(_Answer):
    access_token: str = Field(pattern=r"^[!-~]+$", max_length=2000, repr=False)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
