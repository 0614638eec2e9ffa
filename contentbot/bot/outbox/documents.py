"""A file of any size, as documents that Telegram will take. It passes through the disk, and is never held in memory."""

from collections.abc import Iterable, Iterator
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

# Well under Telegram's 50 MB, so that a slow line can send one in time.
MAX_DOCUMENT_BYTES = 20 * 2**20
_BLOCK = 2**16

Document = tuple[str, IO[bytes]]


def as_documents(name: str, content: Iterable[bytes]) -> Iterator[Document]:
    """Give it as it is, or else zipped, or else as the numbered volumes of a zip. Each is open until the next."""
    with TemporaryFile() as plain, TemporaryFile() as packed:
        plain.writelines(content)
        if _rewind(plain) <= MAX_DOCUMENT_BYTES:
            yield name, plain
            return
        with ZipFile(packed, "w", ZIP_DEFLATED) as archive, archive.open(name, "w", force_zip64=True) as member:
            copyfileobj(plain, member)
        if (size := _rewind(packed)) <= MAX_DOCUMENT_BYTES:
            yield f"{name}.zip", packed
            return
        for number, start in enumerate(range(0, size, MAX_DOCUMENT_BYTES), start=1):
            with TemporaryFile() as volume:
                while block := packed.read(min(_BLOCK, start + MAX_DOCUMENT_BYTES - packed.tell())):
                    volume.write(block)
                _rewind(volume)
                yield f"{name}.zip.{number:03}", volume


def _rewind(file: IO[bytes]) -> int:
    """Return the size of what has been written."""
    size = file.tell()
    file.seek(0)
    return size
