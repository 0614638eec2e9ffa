"""Putting a backup back: all of it or nothing.

The tables are rebuilt as they were when it was made, filled, and migrated to this release, in one transaction.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction

from contentbot.api.models import ApiToken
from contentbot.cron.models import Heartbeat
from contentbot.ops import health, schema
from contentbot.ops.backups import rebuilding, stops
from contentbot.ops.backups.archive import Manifest, file_entry, open_verified, table_entry
from contentbot.ops.backups.resuming import make_safe_to_resume
from contentbot.ops.backups.saving import stored_files
from tenants.errors import InvalidInput
from tenants.keys.encryption import current_key_ids


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    held_drafts: int
    suspended_tokens: int = 0


def restore(path: Path, *, replace: bool) -> Restored:
    with open_verified(path) as (archive, manifest):
        _require_usable(manifest)
        if not replace and rebuilding.holds_data():
            raise InvalidInput("The database is not empty. Use --replace to discard what is in it.")
        has_heartbeats = Heartbeat._meta.db_table in connection.introspection.table_names()
        if has_heartbeats and any(part.is_fresh for part in health.check()):
            raise InvalidInput("Workers are using this database. Stop `serve` on every host, then restore.")
        standings, members = stops.read_standings(), stops.read_members()
        replaced_files = stored_files(schema.stored_models())
        # SQLite changes tables only with foreign keys off, and cannot turn them off inside a transaction.
        with _files_in_place(archive, manifest), connection.constraint_checks_disabled(), transaction.atomic():
            rebuilding.drop_tables()
            schema.create_tables(manifest.migrations)
            for model in schema.stored_models():
                if model._meta.db_table in manifest.rows:
                    with archive.open(table_entry(model._meta.db_table)) as lines:
                        rebuilding.fill(model, lines)
            connection.check_constraints()
            rebuilding.migrate()
            # With nothing left to apply, this adds the permissions and the schedule.
            call_command("migrate", verbosity=0, skip_checks=True)
            stops.keep_stopped(standings)
            stops.keep_out(members)
            held_drafts = make_safe_to_resume(since=manifest.made_at)
    for name in replaced_files - {*manifest.files, *manifest.missing_files}:
        default_storage.delete(name)
    return Restored(manifest, held_drafts, ApiToken.unscoped.filter(is_suspended=True, revoked_at=None).count())


def _require_usable(manifest: Manifest) -> None:
    if schema.unknown_migrations(manifest.migrations):
        raise InvalidInput(f"This backup was made by a later release ({manifest.release}). Upgrade, then restore it.")
    if missing := sorted(set(manifest.key_ids) - set(current_key_ids())):
        raise InvalidInput(
            f"This backup needs an encryption key (id {missing[0]:.8}) that is not in ENCRYPTION_KEYS. Set the keys "
            "that you had when it was made, or put back the home's encryption_keys file. Nothing was changed."
        )


@contextmanager
def _files_in_place(archive: ZipFile, manifest: Manifest) -> Iterator[None]:
    """A name is never used for two files, so one that is there at its full size is the same file."""
    added = []
    try:
        for name in manifest.files:
            entry = archive.getinfo(file_entry(name))
            if not default_storage.exists(name):
                added.append(name)
            elif default_storage.size(name) == entry.file_size:
                continue
            default_storage.delete(name)
            with archive.open(entry) as content:
                default_storage.save(name, File(content))
        yield
    except BaseException:
        for name in added:
            default_storage.delete(name)
        raise
