"""Reading a stored file, which may be in a bucket on another host."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from publishing.models import Media
from tenants.clients.errors import TryLater
from tenants.clients.web.http import waiting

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


@contextmanager
def on_disk(media: Media) -> Iterator[Path]:
    """A copy of the file, in a temporary folder of its own."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "source")
        with open_stored(media) as stored, waiting(), path.open("wb") as file:
            shutil.copyfileobj(stored, file)
        yield path
