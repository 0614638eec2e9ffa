"""The backup format, which later releases have to keep reading.

A zip file, whose checksums show damage. It holds `manifest.json`, a `tables/NAME.jsonl` for each table, with one JSON
object a row keyed by field, and each stored file as `media/NAME`.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel

from contentbot.ops.schema import MigrationKey
from tenants.errors import InvalidInput

FORMAT = 1
MANIFEST = "manifest.json"


class _AnyManifest(BaseModel):
    format: int


class Manifest(_AnyManifest):
    release: str
    made_at: AwareDatetime
    migrations: list[MigrationKey]
    key_ids: list[str]
    rows: dict[str, int]
    files: list[str]
    missing_files: list[str]

    @property
    def summary(self) -> str:
        return f"{sum(self.rows.values())} rows and {len(self.files)} files"


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_entry(name: str) -> str:
    return f"media/{name}"


@contextmanager
def open_verified(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Reads the whole archive once, so that damage is found before anything is changed."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            manifest = _verified_manifest(archive)
        # What zipfile raises depends on which byte is wrong.
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error):
            raise InvalidInput(f"{path} is damaged, or is not a contentbot backup. Nothing was changed.") from None
        with archive:
            yield archive, manifest


def _verified_manifest(archive: ZipFile) -> Manifest:
    text = archive.read(MANIFEST)
    if _AnyManifest.model_validate_json(text).format > FORMAT:
        raise InvalidInput("This backup was made by a later release of contentbot. Upgrade, then restore it.")
    manifest = Manifest.model_validate_json(text)
    expected = {MANIFEST, *map(table_entry, manifest.rows), *map(file_entry, manifest.files)}
    if expected - set(archive.namelist()) or archive.testzip():
        raise BadZipFile
    return manifest
