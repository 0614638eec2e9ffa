"""Whether its networks will take a draft, known when it is saved rather than when it is due."""

from collections.abc import Sequence

from publishing.models import Draft, Media
from publishing.text.length import LIMIT, PREMIUM_LIMIT
from publishing.variants import MAX_PARTS, variants_to_check
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.validation import require_valid_text

MAX_IMAGES = 4
MAX_ALT_TEXT = 1000


def length_limit(tenant: Tenant) -> int:
    return PREMIUM_LIMIT if tenant.x_premium else LIMIT


def check_draft(tenant: Tenant, draft: Draft) -> None:
    variants = variants_to_check(tenant, draft)
    for variant in variants:
        if variant.problem:
            raise InvalidInput(f"{variant.connection}: {variant.problem}" if len(variants) > 1 else variant.problem)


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
    """Whether any of its accounts has posted that text before. X may refuse it."""
    return any(variant.is_repeat for variant in variants_to_check(draft.chat, draft))
