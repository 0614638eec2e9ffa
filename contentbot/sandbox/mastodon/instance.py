"""What a server says of itself."""

from ..wire import Json, Response, json_response
from .call import Call, not_found
from .world import World

LINK_LENGTH = 23
MIME_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp", "video/mp4")


def v1(call: Call) -> Response:
    world = call.world
    return json_response({"uri": _domain(world), "version": world.version, "configuration": _configuration(world)})


def v2(call: Call) -> Response:
    world = call.world
    if not world.has_v2_instance:
        raise not_found()
    view = {"domain": _domain(world), "version": world.version, "configuration": _configuration(world)}
    return json_response(view | ({"api_versions": {"mastodon": world.api_version}} if world.api_version else {}))


def _domain(world: World) -> str:
    return world.url.partition("://")[2]


def _configuration(world: World) -> Json:
    return {
        "statuses": {
            "max_characters": world.max_characters,
            "max_media_attachments": world.max_attachments,
            "characters_reserved_per_url": LINK_LENGTH,
        },
        "media_attachments": {
            "supported_mime_types": MIME_TYPES,
            "description_limit": world.max_description,
            "image_size_limit": world.max_image_bytes,
            "image_matrix_limit": world.max_image_pixels,
            "video_size_limit": world.max_video_bytes,
            "video_matrix_limit": world.max_video_pixels,
            "video_frame_rate_limit": world.max_fps,
        },
    }
