"""Data that release 1 wrote has to survive every later migration. `make test-postgres` runs this on PostgreSQL."""

import json

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from contentbot.bot import jobs
from contentbot.ops import schema
from tests.people import command, run_bot
from tests.released.release_1 import BACKUP, MADE_AT, UNANSWERED

# So that nothing goes out twice, a restore holds the queue, outdates buttons and drops work in progress.
CHANGED_ON_PURPOSE = {
    *((table, None) for table in ("bot_conversation", "bot_job", "tenants_lease", "tenants_throttle")),
    *(("publishing_draft", column) for column in ("status", "revision", "tries", "due_at", "upload_at", "last_error")),
    *(("twitter_twitteraccount", column) for column in ("watch_from", "since_id")),
    ("publishing_video", "publish_as"),
    ("publishing_hold", "resolved_at"),
}


def differences(backup):
    """Returns (table, id, column) for each value that is no longer stored, with no column if the row is gone."""
    manifest = json.loads(backup.read("manifest.json"))
    models = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}
    found = set()
    for table in manifest["rows"]:
        meta = models[table]._meta
        fields = {field.attname: field for field in meta.concrete_fields}
        for old in map(json.loads, backup.read(f"tables/{table}.jsonl").splitlines()):
            pk = old[meta.pk.attname]
            if new := models[table]._base_manager.filter(pk=pk).values().first():
                found |= {(table, pk, name) for name in old if new[name] != fields[name].to_python(old[name])}
            else:
                found.add((table, pk, None))
    for name in manifest["files"]:
        with default_storage.open(name) as file:
            assert file.read() == backup.read(f"media/{name}")
    return found


@pytest.mark.slow
def test_its_backup_restores_whole(sb, backup, people, wait):
    ada, bob, _ = people

    assert "Held 4 scheduled drafts" in command("restore", BACKUP, "--replace")

    assert schema.is_migrated()
    assert {(table, column) for table, _, column in differences(backup)} == CHANGED_ON_PURPOSE
    wait(minutes=1)
    bob.press("Keep", bob.told("Queued by Bob")[0])
    wait(hours=3)
    assert (ada.posted, bob.posted) == ([], ["Queued by Bob"])


@pytest.mark.slow
def test_this_release_backs_up_its_database_before_migrating_and_restores_that(backup, not_upgraded, tmp_path):
    command("backup", tmp_path / "before.zip")
    command("restore", tmp_path / "before.zip", "--replace")

    assert schema.is_migrated()
    assert {(table, column) for table, _, column in differences(backup)} == CHANGED_ON_PURPOSE


def test_its_database_migrates_whole_and_carries_on(sb, backup, people, upgraded, wait):
    ada, bob, nasa = people
    assert differences(backup) == set()
    sb.x.refuses_duplicates = False
    sb.x.post(ada.x, UNANSWERED, at=MADE_AT)
    sb.x.add_user("esa")

    ada.say("The new words")
    assert "The new words" in ada.drafts.last().parts.get().text and ada.drafts.count() == 5
    jobs.requeue(bob.id)
    wait(minutes=3)
    assert bob.told("@esa") and len(ada.told("Splashdown")) == 1

    sb.x.post(nasa, "After the upgrade [score 9]")
    for _ in range(4):
        wait(hours=1)
        for person in (ada, bob):
            person.cycle()
    assert ada.posted == [UNANSWERED, "Queued with a picture", "and a second part"] and ada.posts[1].media
    assert bob.posted == ["Queued by Bob"]
    assert len(ada.told("After the upgrade")) == 1 and not ada.told("Liftoff")

    # Buttons of a digest and of a hold, as release 1 sent them.
    ada.chat.press_data("page:1:1")
    ada.chat.press_data("rate:2:0")
    ada.chat.press_data("comment:1")
    bob.chat.press_data("resolve:1:send")
    run_bot()
    assert bob.posted == ["Queued by Bob", "Held with a question"]
    assert ada.told("Liftoff") and ada.drafts.count() == 6
    assert not [person for person in (ada, bob) if person.told("went wrong") or person.told("no longer here")]
