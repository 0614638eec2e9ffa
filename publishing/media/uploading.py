"""Getting a draft's media to X, all of it before any part is posted."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from publishing.claims import require_working
from publishing.media.storage import open_stored
from publishing.models import Draft, Media
from publishing.pricing import room_under_cap, still_to_pay
from publishing.states import UPLOAD_AHEAD, find_draft
from publishing.stoppages import in_force
from tenants.clients.errors import Refused
from tenants.clients.x.uploads import Uploaded
from tenants.context import Context
from tenants.erasing import unless_erased

# An upload with less than this left to live is made again.
EXPIRY_MARGIN = UPLOAD_AHEAD + timedelta(minutes=5)


def upload_ahead(context: Context, draft_id: int) -> None:
    """One try, shortly before the due time. If it fails, publishing uploads for itself."""
    waiting = Draft.objects.for_chat(context.chat_id).filter(pk=draft_id, upload_at__lte=timezone.now())
    if not waiting.update(upload_at=None) or in_force(context.chat_id, context.tenant.x_user_id):
        return
    with unless_erased(context.chat_id):
        draft = find_draft(context.chat_id, draft_id)
        room = room_under_cap(context.tenant, draft)
        if room is None or still_to_pay(draft) <= room:
            upload_media(context, draft, on_progress=lambda: None)


def upload_media(context: Context, draft: Draft, *, on_progress: Callable[[], object]) -> None:
    def carry_on() -> None:
        require_working(context)
        on_progress()

    x_user_id = context.x_user_id
    for media in [media for part in draft.parts.all() if not part.x_id for media in part.media.all()]:
        is_fresh = media.upload_expires_at and media.upload_expires_at > timezone.now() + EXPIRY_MARGIN
        if media.x_media_id and media.uploaded_for == x_user_id and is_fresh:
            continue
        carry_on()
        uploaded = _upload(context, media, carry_on)
        if media.alt_text:
            context.x.uploads.describe(uploaded.id, media.alt_text)
        media.x_media_id = uploaded.id
        Media.objects.for_chat(context.chat_id).filter(pk=media.pk, alt_text=media.alt_text).update(
            x_media_id=uploaded.id, uploaded_for=x_user_id, upload_expires_at=uploaded.expires_at
        )


def forget_uploads(draft: Draft) -> None:
    Media.objects.for_chat(draft.chat_id).filter(part__draft=draft).update(x_media_id="")


def _upload(context: Context, media: Media, on_progress: Callable[[], object]) -> Uploaded:
    try:
        with open_stored(media) as file:
            if media.kind == Media.Kind.IMAGE:
                return context.x.uploads.image(file, mime=media.mime)
            return context.x.uploads.in_chunks(
                file, mime=media.mime, size=media.size, category=f"tweet_{media.kind}", on_progress=on_progress
            )
    except FileNotFoundError:
        raise Refused("One of its files is missing from storage. Remove it and attach it again.") from None
