import json
from zipfile import ZipFile

import pytest
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection, transaction

from contentbot.ops import schema
from contentbot.ops.backups import rebuilding
from tests.released.release_1 import BACKUP, MADE_AT, cast


@pytest.fixture
def backup(sb, clock):
    """Release 1's backup, open, at the time when it was made."""
    clock.move_to(MADE_AT)
    with ZipFile(BACKUP) as archive:
        yield archive
    # Its content types have other ids than those that were replaced.
    ContentType.objects.clear_cache()


@pytest.fixture
def people(sb, backup):
    ada, bob, nasa = cast(sb)
    # The sandbox numbers its updates from the start again.
    for _ in backup.read("tables/bot_update.jsonl").splitlines():
        ada.chat.say("Release 1 has handled an update with this id")
    return ada, bob, nasa


@pytest.fixture
def not_upgraded(backup, people, settings):
    """The database and the media of an installation of release 1."""
    manifest = json.loads(backup.read("manifest.json"))
    with connection.constraint_checks_disabled(), transaction.atomic():
        rebuilding.drop_tables()
        rebuilding.migrate(only={tuple(key) for key in manifest["migrations"]})
        for model in schema.stored_models():
            if model._meta.db_table in manifest["rows"]:
                rebuilding.fill(model, backup.read(f"tables/{model._meta.db_table}.jsonl").splitlines())
    for name in manifest["files"]:
        (settings.MEDIA_ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (settings.MEDIA_ROOT / name).write_bytes(backup.read(f"media/{name}"))
    yield
    if not schema.is_migrated():
        call_command("migrate", verbosity=0)


@pytest.fixture
def upgraded(not_upgraded):
    call_command("migrate", verbosity=0)
