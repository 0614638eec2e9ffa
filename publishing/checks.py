"""Whether X will take a draft, known when it is saved rather than when it is due."""

from collections.abc import Sequence

from publishing.models import Draft, Media, Part
from publishing.text.length import LIMIT, PREMIUM_LIMIT
from publishing.text.rules import check_text
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.validation import require_valid_text

MAX_PARTS = 25
MAX_IMAGES = 4
MAX_ALT_TEXT = 1000


def length_limit(tenant: Tenant) -> int:
    return PREMIUM_LIMIT if tenant.x_premium else LIMIT


def check_draft(tenant: Tenant, draft: Draft) -> None:
    parts = list(draft.parts.all())
    for part in parts:
        try:
            if not part.text.strip() and not part.media.all():
                raise InvalidInput("There is nothing to post: add some text or a picture.")
            check_text(part.outgoing_text, limit=length_limit(tenant))
            check_media(list(part.media.all()))
        except InvalidInput as problem:
            raise InvalidInput(f"{part}: {problem}" if len(parts) > 1 else str(problem)) from None


def problem_with(tenant: Tenant, draft: Draft) -> str:
    try:
        check_draft(tenant, draft)
    except InvalidInput as problem:
        return str(problem)
    return ""


def check_storable(texts: Sequence[str]) -> None:
    """The limits on any draft, even one that still needs work before X would take it."""
    if not 1 <= len(texts) <= MAX_PARTS:
        raise InvalidInput(f"That is {len(texts)} parts; a thread can have up to {MAX_PARTS}.")
    for text in texts:
        if len(text) > PREMIUM_LIMIT:
            raise InvalidInput(f"That is {len(text)} characters; the limit is {PREMIUM_LIMIT}.")
        require_valid_text(text)


def check_media(media: Sequence[Media]) -> None:
    if len(media) > 1 and any(item.kind != Media.Kind.IMAGE for item in media):
        raise InvalidInput("A video or a GIF has to be the only media in its post.")
    if len(media) > MAX_IMAGES:
        raise InvalidInput(f"That makes {len(media)} pictures; a post can have {MAX_IMAGES}.")


def repeats_a_post(draft: Draft) -> bool:
    """X may refuse text that it has seen before."""
    texts = [part.text for part in draft.parts.all() if part.text and not part.x_id]
    posted = Part.objects.for_chat(draft.chat_id).filter(x_id__isnull=False, removed_at=None)
    return posted.filter(text__in=texts).exists()
