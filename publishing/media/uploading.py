"""Getting a delivery's media to its network, all of it before any part is posted."""

import copy
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from publishing.delivery.claims import require_working
from publishing.media.bare_pictures import bare_picture
from publishing.media.bare_videos import bare_video
from publishing.media.fitting import as_fitted
from publishing.media.storage import on_disk
from publishing.models import Delivery, Media
from publishing.networks import is_by_hand, publisher_of
from publishing.networks.base import Publisher, Uploaded
from publishing.schedule.consent import UPLOAD_AHEAD
from publishing.schedule.pricing import is_past_cap
from tenants.clients.errors import Refused
from tenants.clients.web.http import waiting
from tenants.context import Context
from tenants.erasing import unless_erased
from tenants.errors import InvalidInput

# An upload with less than this left to live is made again.
EXPIRY_MARGIN = UPLOAD_AHEAD + timedelta(minutes=5)


def to_send(chat_id: int, delivery_id: int) -> Delivery:
    deliveries = Delivery.objects.for_chat(chat_id).select_related("draft")
    return deliveries.prefetch_related("parts__media").get(pk=delivery_id)


def upload_ahead(context: Context, delivery_id: int) -> None:
    """One try, shortly before the due time. If it fails, publishing uploads for itself."""
    waiting = Delivery.objects.for_chat(context.chat_id).filter(pk=delivery_id, upload_at__lte=timezone.now())
    if not waiting.update(upload_at=None):
        return
    with unless_erased(context.chat_id):
        delivery = to_send(context.chat_id, delivery_id)
        connection = delivery.connection
        if not connection.is_connected or is_by_hand(connection) or connection.is_stopped:
            return
        if not is_past_cap(context.tenant, delivery):
            upload_media(context, delivery, on_progress=lambda: None)


def upload_media(
    context: Context, delivery: Delivery, *, on_progress: Callable[[], object], publisher: Publisher | None = None
) -> None:
    connection = delivery.connection
    publisher = publisher or publisher_of(context, connection)

    def carry_on() -> None:
        require_working(context, connection)
        on_progress()

    for media in [media for part in delivery.parts.all() if not part.is_sent for media in part.media.all()]:
        is_fresh = media.upload_expires_at and media.upload_expires_at > timezone.now() + EXPIRY_MARGIN
        if media.upload_id and media.uploaded_to_id == connection.pk and is_fresh:
            continue
        carry_on()
        uploaded = _upload(publisher, media, carry_on)
        media.upload_id, media.upload_data = uploaded.id, uploaded.data
        Media.objects.for_chat(context.chat_id).filter(pk=media.pk).update(
            uploaded_to=connection,
            upload_id=uploaded.id,
            upload_data=uploaded.data,
            upload_expires_at=uploaded.expires_at,
        )


def forget_uploads(delivery: Delivery) -> None:
    Media.objects.for_chat(delivery.chat_id).filter(part__delivery=delivery).update(upload_id="")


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
