"""Taking pictures at once, and videos and GIFs after a wait."""

import math
import time

from ..pictures import dimensions, frame_count, image_type
from ..wire import Response, json_response
from .call import Call, invalid, not_found
from .models import Attachment

_MAX_GIF_PIXELS = 1280 * 720  # no server states it


def upload(call: Call) -> Response:
    world, file = call.world, call.request.uploads.get("file")
    description = call.fields.get("description", "")
    if not file:
        raise invalid("Validation failed: File can't be blank")
    if len(description) > world.max_description:
        raise invalid(f"Validation failed: Description is too long (maximum is {world.max_description} characters)")
    kind = _kind(file.data)
    most = world.max_video_bytes if kind == "video" else world.max_image_bytes
    if len(file.data) > most:
        raise invalid(f"Validation failed: File file size must be less than {most} Bytes")
    most = _MAX_GIF_PIXELS if image_type(file.data) == "image/gif" else world.max_image_pixels
    if kind != "video" and math.prod(size := dimensions(file.data)) > most:
        raise invalid(f"{size[0]}x{size[1]} images are not supported")
    attachment = Attachment(world.next_id(), call.user, kind, len(file.data), description, time.time())
    if kind != "image":
        attachment.polls_left, attachment.is_broken = world.processing_polls + 1, world.fails_processing
    world.attachments[attachment.id] = attachment
    return json_response(call.views.attachment(attachment), 202 if attachment.polls_left else 200)


def progress(call: Call) -> Response:
    attachment = call.world.attachments.get(call.path_id)
    if not attachment or attachment.owner is not call.user or attachment.is_attached:
        raise not_found()
    attachment.polls_left = max(0, attachment.polls_left - 1)
    if attachment.is_broken and not attachment.polls_left:
        raise invalid("Error processing thumbnail for uploaded media")
    return json_response(call.views.attachment(attachment), 206 if attachment.polls_left else 200)


def _kind(data: bytes) -> str:
    if mime := image_type(data):
        return "gifv" if mime == "image/gif" and frame_count(data) > 1 else "image"
    if data[4:8] == b"ftyp":
        return "video"
    raise invalid("Validation failed: File content type is invalid")
