"""What `record.py` kept of a release: a backup that it wrote, and what it left outside its database."""

import json
from pathlib import Path
from unittest import mock
from zipfile import ZipFile

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils.functional import cached_property

from contentbot.ops import schema
from contentbot.ops.backups import rebuilding
from contentbot.sandbox.bluesky.models import POST
from tests.released.moves import MOVED
from tests.support.migrating import migrate_from_nothing


class Release:
    def __init__(self, number):
        self.backup = Path(__file__).with_name(f"release_{number}.zip")
        self.notes = self.backup.with_suffix(".json")

    @cached_property
    def manifest(self):
        return json.loads(self.read("manifest.json"))

    @cached_property
    def outside(self):
        """Release 1 has no such file: its names are in `test_stored_names.py`."""
        return json.loads(self.notes.read_text()) if self.notes.exists() else {}

    def read(self, name):
        with ZipFile(self.backup) as archive:
            return archive.read(name)

    def rows(self, table):
        return [json.loads(line) for line in self.read(f"tables/{table}.jsonl").splitlines()]

    def button(self, words, label):
        """The data of a button, from the newest of Ada's messages that has these words and such a button."""
        return next(
            data
            for message in self.outside["messages"][::-1]
            if words in message["text"]
            for each, data in message["buttons"]
            if label in each
        )

    def install(self):
        """Replaces the database and the media with those of an installation of this release."""
        with connection.constraint_checks_disabled(), transaction.atomic():
            rebuilding.drop_tables()
            migrate_from_nothing([tuple(key) for key in self.manifest["migrations"]])
            connection.check_constraints()  # on PostgreSQL this also defers those that a migration made immediate
            for model in schema.stored_models():
                if model._meta.db_table in self.manifest["rows"]:
                    rebuilding.fill(model, self.read(f"tables/{model._meta.db_table}.jsonl").splitlines())
        for name in self.manifest["files"]:
            (settings.MEDIA_ROOT / name).parent.mkdir(parents=True, exist_ok=True)
            (settings.MEDIA_ROOT / name).write_bytes(self.read(f"media/{name}"))

    def put_back(self, cast):
        """Gives the networks the posts that they had."""
        sb = cast.ada.sb
        # The sandbox numbers its updates from the start again.
        for _ in self.rows("bot_update"):
            cast.ada.chat.say("The release has handled an update with this id")
        for handle, rkey, record in self.outside.get("bluesky", []):
            sb.bluesky.store(sb.bluesky.find(handle), POST, rkey, {k: v for k, v in record.items() if k != "embed"})
        for handle, post_id, text, parent_id, timestamp in self.outside.get("x", []):
            with mock.patch.object(sb.x, "new_id", return_value=post_id):
                sb.x.post(sb.x.user(handle), text, reply_to=parent_id, at=timestamp)
        for handle, post_id, text, parent_id, timestamp in self.outside.get("mastodon", []):
            post = sb.mastodon.post(sb.mastodon.find(handle), text, reply_to=sb.mastodon.posts.get(parent_id))
            sb.mastodon.posts[post_id] = sb.mastodon.posts.pop(post.id)
            post.id, post.timestamp = post_id, timestamp

    def differences(self):
        """Returns (table, id, column) for each value that is no longer stored, with no column if the row is gone."""
        models = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}
        found = set()
        for table, fields in self._fields().items():
            pk_name = next(name for name, field in fields.items() if field.primary_key)
            for old in self.rows(table):
                pk = old[pk_name]
                new = (
                    MOVED[table](old) if table in MOVED else models[table]._base_manager.filter(pk=pk).values().first()
                )
                if new:
                    found |= {(table, pk, name) for name in old if new[name] != fields[name].to_python(old[name])}
                else:
                    found.add((table, pk, None))
        for name in self.manifest["files"]:
            with default_storage.open(name) as file:
                assert file.read() == self.read(f"media/{name}")
        return found

    def _fields(self):
        """Each table's fields by column, as they were in this release."""
        state = MigrationLoader(None).project_state([tuple(key) for key in self.manifest["migrations"]])
        metas = {model._meta.db_table: model._meta for model in state.apps.get_models(include_auto_created=True)}
        return {table: {each.attname: each for each in metas[table].concrete_fields} for table in self.manifest["rows"]}
