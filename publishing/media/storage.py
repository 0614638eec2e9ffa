"""Reading a stored file, which may be in a bucket on another host."""

import logging
from typing import IO

from publishing.models import Media
from tenants.clients.errors import TryLater
from tenants.clients.http import waiting

logger = logging.getLogger(__name__)


class StorageDown(TryLater):
    pass


def open_stored(media: Media) -> IO[bytes]:
    """Raises FileNotFoundError if the file is gone for good."""
    with waiting():
        try:
            file = media.file.storage.open(media.file.name or "")
            # A bucket's file is fetched on its first use.
            file.seek(0)
        except FileNotFoundError:
            raise
        except Exception as error:  # Each storage backend has errors of its own.
            logger.warning("chat=%s media storage failed: %s", media.chat_id, type(error).__name__)
            raise StorageDown("The media storage could not be read.") from None
    return file
