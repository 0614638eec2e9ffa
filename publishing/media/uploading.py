"""Getting a draft's media to its network, all of it before any part is posted."""

import copy
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from publishing.claims import require_working
from publishing.media.bare_pictures import bare_picture
from publishing.media.bare_videos import bare_video
from publishing.media.fitting import as_fitted
from publishing.media.storage import on_disk
from publishing.models import Draft, Media
from publishing.networks import is_by_hand, publisher_of
from publishing.networks.base import Publisher, Uploaded
from publishing.pricing import is_past_cap
from publishing.states import UPLOAD_AHEAD, find_draft
from publishing.stoppages import in_force
from tenants.clients.errors import Refused
from tenants.clients.http import waiting
from tenants.context import Context
from tenants.erasing import unless_erased
from tenants.errors import InvalidInput

# An upload with less than this left to live is made again.
EXPIRY_MARGIN = UPLOAD_AHEAD + timedelta(minutes=5)


def upload_ahead(context: Context, draft_id: int) -> None:
    """One try, shortly before the due time. If it fails, publishing uploads for itself."""
    waiting = Draft.objects.for_chat(context.chat_id).filter(pk=draft_id, upload_at__lte=timezone.now())
    if not waiting.update(upload_at=None):
        return
    with unless_erased(context.chat_id):
        draft = find_draft(context.chat_id, draft_id)
        connection = draft.connection
        if connection is None or not connection.is_connected or is_by_hand(connection) or in_force(connection):
            return
        if not is_past_cap(context.tenant, draft):
            upload_media(context, draft, on_progress=lambda: None)


def upload_media(
    context: Context, draft: Draft, *, on_progress: Callable[[], object], publisher: Publisher | None = None
) -> None:
    assert draft.connection
    connection = draft.connection
    publisher = publisher or publisher_of(context, connection)

    def carry_on() -> None:
        require_working(context, connection)
        on_progress()

    for media in [media for part in draft.parts.all() if not part.is_sent for media in part.media.all()]:
        is_fresh = media.upload_expires_at and media.upload_expires_at > timezone.now() + EXPIRY_MARGIN
        if media.upload_id and media.uploaded_to_id == connection.pk and is_fresh:
            continue
        carry_on()
        uploaded = _upload(publisher, media, carry_on)
        media.upload_id, media.upload_data = uploaded.id, uploaded.data
        Media.objects.for_chat(context.chat_id).filter(pk=media.pk, alt_text=media.alt_text).update(
            uploaded_to=connection,
            upload_id=uploaded.id,
            upload_data=uploaded.data,
            upload_expires_at=uploaded.expires_at,
            x_media_id=uploaded.id if connection.x_user_id else "",
            uploaded_for=connection.x_user_id,
        )


def forget_uploads(draft: Draft) -> None:
    Media.objects.for_chat(draft.chat_id).filter(part__draft=draft).update(**Media.NOT_UPLOADED)


def _upload(publisher: Publisher, media: Media, on_progress: Callable[[], object]) -> Uploaded:
    try:
        fitted = copy.copy(as_fitted(media, publisher.connection))
        with on_disk(fitted) as stored, (path := _made_bare(fitted, stored)).open("rb") as file:
            fitted.size = path.stat().st_size
            return publisher.upload(fitted, file, on_progress)
    except FileNotFoundError:
        raise Refused("One of its files is missing from storage. Remove it and attach it again.") from None


def _made_bare(media: Media, path: Path) -> Path:
    """A file that an earlier release stored, or that a backup brought back, may still have hidden data."""
    if media.kind != Media.Kind.VIDEO:
        path.write_bytes(bare_picture(data := path.read_bytes()) or data)
        return path
    try:
        with waiting():
            return bare_video(path, path.parent)
    except InvalidInput as error:
        raise Refused(str(error)) from None
