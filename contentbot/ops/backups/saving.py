"""Making a backup, a row and a chunk at a time, without holding up anything that is running."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.db import connection, models
from django.utils import timezone
from django.utils.encoding import is_protected_type

from contentbot.ops import schema
from contentbot.ops.backups.archive import FORMAT, MANIFEST, Manifest, file_entry, table_entry
from contentbot.ops.files import written_whole
from tenants.errors import InvalidInput
from tenants.keys.encryption import key_id_of

# Queued tasks are pickles, which run code when they are read, and a session's key is as good as a password.
LEFT_OUT_APPS = ("django_q", "sessions")
ROWS_AT_ONCE = 500


def back_up(path: Path) -> Manifest:
    if path.exists():
        raise InvalidInput(f"{path} already exists. Name a new file.")
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}.")
    with written_whole(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with _snapshot():
            manifest = _write_tables(archive)
        # A stored file never changes, so copying it later gives the same bytes, unless it has been deleted.
        manifest.missing_files = [name for name in manifest.files if not _copy_file(name, archive)]
        manifest.files = sorted(set(manifest.files) - set(manifest.missing_files))
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def stored_files(tables: list[type[models.Model]]) -> set[str]:
    return {
        name
        for model in tables
        for field in model._meta.local_fields
        if isinstance(field, models.FileField)
        for name in model._base_manager.values_list(field.name, flat=True).iterator()
        if name
    }


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query inside sees the same moment. `atomic` would take SQLite's write lock and stop publishing."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_tables(archive: ZipFile) -> Manifest:
    migrations = schema.applied_migrations()
    if not migrations:
        raise InvalidInput(schema.NOT_MIGRATED)
    if unknown := schema.unknown_migrations(migrations):
        raise InvalidInput(f"The database has {unknown[0]}, from a later release. Back it up with that release.")
    tables = [model for model in schema.stored_models() if model._meta.app_label not in LEFT_OUT_APPS]
    made_at = timezone.now()
    counts = {model._meta.db_table: 0 for model in tables}
    key_ids = set()
    for model in tables:
        with archive.open(table_entry(model._meta.db_table), "w", force_zip64=True) as entry:
            for row in _rows(model):
                entry.write(json.dumps(row, default=str).encode() + b"\n")
                counts[model._meta.db_table] += 1
                if row.get("sealed"):
                    key_ids.add(key_id_of(row["sealed"]))
    return Manifest(
        format=FORMAT,
        release=version("contentbot"),
        made_at=made_at,
        migrations=sorted(migrations),
        key_ids=sorted(key_ids),
        rows=counts,
        files=sorted(stored_files(tables)),
        missing_files=[],
    )


def _rows(model: type[models.Model]) -> Iterator[dict[str, Any]]:
    fields = model._meta.local_concrete_fields
    for row in model._base_manager.order_by("pk").iterator(ROWS_AT_ONCE):
        yield {field.attname: _value(field, row) for field in fields}


def _value(field: models.Field, row: models.Model) -> object:
    """As in Django's own serializers, except that their JSON drops microseconds."""
    value = field.value_from_object(row)
    return value if is_protected_type(value) else field.value_to_string(row)


def _copy_file(name: str, archive: ZipFile) -> bool:
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:
        return False
    # A bare ZipInfo means no compression, which pictures and videos already have.
    with stored, archive.open(ZipInfo(file_entry(name)), "w", force_zip64=True) as entry:
        shutil.copyfileobj(stored, entry)
    return True
