"""What the API and the MCP tools take. An unknown field is refused, so that a typo is never ignored."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from contentbot.api.limits import MAX_PAGE_SIZE
from publishing.accounts.variants import MAX_PARTS
from publishing.networks.x.length import PREMIUM_LIMIT
from publishing.writer.drafting import MAX_INSTRUCTION
from tenants.connections import MAX_ACCOUNTS
from twitter.digests.searching import MAX_QUERY
from twitter.watchlist.watching import MAX_SETTING_LENGTH

MAX_ALT_TEXT = 1000
MAX_REVISION = 2**31 - 1

# JSON has one kind of number, so 3.0 is an integer. "3" and true are not.
_WHOLE = BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value)

Id = Annotated[int, Field(strict=True, ge=1, le=2**53 - 1), _WHOLE]
Revision = Annotated[
    int, Field(strict=True, ge=1, le=MAX_REVISION, description="The draft's `revision` when you last read it."), _WHOLE
]
Flag = Annotated[bool, Field(strict=True)]
Threshold = Annotated[
    int, Field(strict=True, ge=1, le=10, description="The lowest score that reaches a digest."), _WHOLE
]
Address = Annotated[str, Field(min_length=1, max_length=2000)]
Setting = Annotated[str, Field(max_length=MAX_SETTING_LENGTH)]
Accounts = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=330)]],
    Field(
        min_length=1,
        max_length=MAX_ACCOUNTS,
        description="Each is a network, or `network:handle`. Left out, a new draft is for the default accounts.",
        examples=[["x"]],
    ),
]
When = Annotated[
    str,
    Field(
        max_length=40,
        description="`now`, `next-slot` or an ISO 8601 time. One with no offset is in the user's time zone.",
        examples=["next-slot"],
    ),
]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Paging(Input):
    limit: int = Field(20, ge=1, le=MAX_PAGE_SIZE)
    offset: int = Field(0, ge=0, le=1_000_000)


class DraftFilter(Paging):
    status: Literal["any", "draft", "scheduled", "held", "published", "deleted"] = Field(
        "any", description="`any` leaves out the deleted."
    )


class ItemFilter(Paging):
    min_score: int = Field(0, ge=0, le=10, description="0 includes items that have no score.")
    order: Literal["newest", "best"] | None = Field(None, description="By default the newest, or with `q` the closest.")
    q: str = Field("", max_length=MAX_QUERY, description="Words to look for. Items close to them in meaning follow.")
    saved: bool | None = Field(None, description="Only the items that are saved, or only those that are not.")


class NewPart(Input):
    text: str = Field(max_length=PREMIUM_LIMIT, examples=["Version 2.0 is out."])


Parts = Annotated[list[NewPart], Field(min_length=1, max_length=MAX_PARTS, description="Several make a thread.")]


class NewDraft(Input):
    parts: Parts
    to: Accounts | None = None
    publish_at: When | None = Field(
        None,
        description="`now`, `next-slot` or an ISO 8601 time. A token that may schedule schedules the draft for then. "
        "From any other it is a suggestion on the user's card.",
    )


class _Brief(Input):
    form: Literal["post", "thread"] = "post"
    instruction: str = Field("", max_length=MAX_INSTRUCTION, description="The angle to take.")


class FromLink(_Brief):
    url: Address = Field(description="A page, a GitHub release or a post on X.")


class FromItem(_Brief):
    item_id: Id


class AsSeen(Input):
    revision: Revision


class DraftChange(AsSeen):
    parts: Parts | None = Field(None, description="All the parts. Files stay with the part at their position.")
    to: Accounts | None = None


class Timing(AsSeen):
    publish_at: When


class MediaPlace(Input):
    revision: int = Field(ge=1, le=MAX_REVISION)
    part: int = Field(0, ge=0, lt=MAX_PARTS, description="Counted from 0.")
    alt_text: str = Field("", max_length=MAX_ALT_TEXT)


class NewMedia(MediaPlace):
    draft_id: int
    content: bytes


class NewSource(Input):
    source: Address = Field(description="One site, feed, GitHub repository or account, as /watch takes it.")
    threshold: Threshold | None = None


class SourceChange(Input):
    """All but `paused` and `threshold` shape the bot's own drafts, and need the right to schedule."""

    paused: Flag | None = None
    threshold: Threshold | None = None
    auto_approve: Flag | None = None
    is_mine: Flag | None = None
    tone: Setting | None = None
    language: Setting | None = None
    hashtags: Setting | None = None


class Opinion(Input):
    liked: Flag


class NewWebhook(Input):
    url: Address
    events: list[Literal["published", "held", "digest"]] = Field(min_length=1, max_length=3)
