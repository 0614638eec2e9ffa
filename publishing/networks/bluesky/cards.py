"""Link cards, which on Bluesky the poster's app builds."""

import logging
import re
import tempfile
from pathlib import Path

from publishing.media.preparing import prepare_picture
from publishing.networks.bluesky.pages import read_page
from publishing.networks.bluesky.rules import MAX_PICTURE_BYTES
from tenants.clients.bluesky.client import BlueskyClient
from tenants.clients.bluesky.xrpc import Json
from tenants.clients.web.http import waiting
from tenants.context import Context

logger = logging.getLogger(__name__)

# The post is due, so a slow site gets little time.
_SECONDS = 3
_PLAIN_PICTURE = re.compile(rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG)")


def link_card(context: Context, client: BlueskyClient, url: str) -> Json | None:
    """Return the embed for a link, with as much as can be had in time."""
    card: Json = {}
    try:
        with context.deadline.narrowed(_SECONDS):
            if page := read_page(context.web(), url):
                card = {"uri": url, "title": page.title, "description": page.description}
                if page.picture_url and (picture := context.web().get(page.picture_url)).is_success:
                    card |= _thumbnail(client, picture.body)
    except Exception as error:  # Whatever a stranger's page does, the post goes out, and its link works.
        logger.info("chat=%s a link card is incomplete: %s", context.chat_id, type(error).__name__)
    return {"$type": "app.bsky.embed.external", "external": card} if card else None


def _thumbnail(client: BlueskyClient, data: bytes) -> Json:
    if (plain := _PLAIN_PICTURE.match(data)) and len(data) <= MAX_PICTURE_BYTES:
        mime = f"image/{plain.lastgroup}"
    else:
        with waiting(), tempfile.TemporaryDirectory() as workdir:
            source = Path(workdir, "picture")
            source.write_bytes(data)
            fitted = prepare_picture(source, Path(workdir), max_bytes=MAX_PICTURE_BYTES)
            data, mime = fitted.path.read_bytes(), fitted.mime
    blob = client.upload(data, mime) if len(data) <= MAX_PICTURE_BYTES else None
    # The server judges the type itself, and would refuse the whole post for a wrong one.
    return {"thumb": blob} if blob and blob["mimeType"].startswith("image/") else {}
