import json
import threading
from pathlib import Path
from pprint import pformat
from unittest import mock
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, Permission, User
from django.core.files.storage import FileSystemStorage
from django.core.management import CommandError
from django.db import connection
from django_q.models import OrmQ, Schedule

from contentbot.bot.inbox.receiving import Poller
from contentbot.ops import health
from contentbot.ops.backups import saving
from publishing.models import Draft, Media, Video
from tenants.models import Lease, Tenant
from tenants.runtime import leases
from tests.postgres import Postgres, find_programs
from tests.support.installs import contentbot, picture
from tests.support.media_samples import mp4
from tests.support.people import Person, command


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def lived_in(sb, ada, bob, tmp_path):
    """Two users with a history, and nothing scheduled or under way."""
    command("migrate")  # It makes the view-only group, as a restore does.
    for person in (ada, bob):
        sb.x.post(person.watch("nasa", "--auto-approve"), 'News 🚀 "quoted"\nand \\ more [score 9]')
        person.schedule(f"A picture from {person.id}", "and a reply", options=picture(tmp_path))
        person.cycle()
    staff = User.objects.create_user("staff", password="secret")
    staff.groups.add(Group.objects.create(name="readers"))
    staff.user_permissions.add(Permission.objects.get(codename="view_tweet"))
    Tenant.objects.filter(pk=ada.id).update(quiet_from="22:30", slots=[[0, 9, 30]], budget="12.34")


def every_row():
    """Read through the models, not as the backup reads them."""
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: list(model._base_manager.order_by("pk").values()) for model in models}


def lasting(tables):
    """Without what a restore changes on purpose."""
    passing = ("django_q_", "tenants_lease", "tenants_throttle")
    restarted = {
        "twitter_source": ("watch_from", "cursor"),
        "publishing_draft": ("revision",),
        "publishing_delivery": ("revision",),
        "tenants_tenant": ("restored_at",),
    }
    return {
        table: [
            {key: value for key, value in row.items() if key not in restarted.get(table, ())}
            for row in rows
            if row.get("kind") != "restored"
        ]
        for table, rows in tables.items()
        if not table.startswith(passing)
    }


def every_file(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def rewrite(archive, change):
    """`change` is given the entries by name."""
    with ZipFile(archive) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    change(entries)
    with ZipFile(archive, "w") as new:
        for name, content in entries.items():
            new.writestr(name, content)


def with_manifest(**fields):
    return lambda entries: entries.update({"manifest.json": json.dumps(json.loads(entries["manifest.json"]) | fields)})


@pytest.mark.slow
def test_a_round_trip_keeps_every_row_and_file(lived_in, ada, archive, settings, tmp_path):
    rows, files = every_row(), every_file(settings.MEDIA_ROOT)
    assert rows["twitter_item"][0]["fetched_at"].microsecond and len(files) == 2
    command("backup", archive)
    assert archive.stat().st_mode & 0o777 == 0o600
    with ZipFile(archive) as opened:
        content = b"".join(map(opened.read, opened.namelist())).decode(errors="ignore")
    assert not [key for key in (*settings.ENCRYPTION_KEYS, settings.SECRET_KEY, *ada.keys.values()) if key in content]
    ada.schedule("Since the backup", options=picture(tmp_path))
    Media.objects.for_chat(ada.id).first().delete()

    command("restore", archive, "--replace")

    assert lasting(every_row()) == lasting(rows)
    assert every_file(settings.MEDIA_ROOT) == files
    assert Schedule.objects.count() == 1
    User.objects.create_user("the sequences have moved on")


PRINT_ROWS = "from tests.ops.test_backups import *; print(pformat(lasting(every_row())))"


@pytest.mark.slow
@pytest.mark.skipif(connection.vendor != "sqlite" or not find_programs(), reason="starts its own PostgreSQL")
def test_a_backup_of_sqlite_restores_into_an_unmigrated_postgresql(lived_in, archive, settings, process_env, tmp_path):
    command("backup", archive)

    with Postgres() as server:
        env = {**process_env, "DATABASE_URL": server.url, "CONTENTBOT_HOME": str(tmp_path / "new")}
        assert contentbot("restore", archive, env=env).stderr == ""
        rows = contentbot("shell", "--no-imports", "--command", PRINT_ROWS, env=env)

    assert rows.stdout.strip() == pformat(lasting(every_row())), rows.stderr
    assert every_file(tmp_path / "new" / "media") == every_file(settings.MEDIA_ROOT)


@pytest.mark.slow
def test_nothing_goes_out_twice_after_a_restore(sb, ada, bob, archive, clock, wait):
    nasa = ada.watch("nasa")
    sb.heygen.auto_finish = mp4()
    ada.schedule("Goes out after the backup", at="in 1 hour")
    bob.schedule("Still ahead", at="in 2 days")
    ada.run("add_video", "--script", "Hello", "--text", "A video", "--at", "now")
    ada.say("Tapped just before the backup")
    ada.chat.press("Publish")
    Poller().poll(seconds=0)
    command("run_coordinator")
    leases.acquire(f"cycle:{bob.id}", seconds=10**6)
    command("backup", archive)

    forgotten_card = bob.say("Written after the backup")
    sb.x.post(nasa, "News [score 9]")
    for _ in range(3):
        wait(minutes=25)
        ada.cycle()
    assert sorted(ada.posted) == ["A video", "Goes out after the backup", "Tapped just before the backup"]
    sb.requests.clear()

    assert "Held 2 scheduled drafts" in command("restore", archive, "--replace")

    assert not OrmQ.objects.exists() and not Lease.objects.exists()
    bob.say("Must not take over that card's buttons")
    bob.press("Publish", forgotten_card)
    for _ in range(3):
        wait(minutes=25)
        ada.cycle()
        bob.cycle()
    assert not sb.calls("x", "POST /2/tweets") and not sb.calls("heygen", "POST")
    assert len(ada.digests) == 1
    assert Video.objects.for_chat(ada.id).get().stage == "ready"
    assert len(ada.told("restored from a backup")) == 1
    assert [len(person.told("may be in /drafts again")) for person in (ada, bob)] == [1, 0]

    (question,) = bob.told("restored from a backup")
    bob.press("Keep", question)
    wait(days=1, hours=22)
    assert bob.posted == ["Still ahead"]


@pytest.mark.slow
def test_after_a_restore_free_sources_catch_up_and_nothing_is_bought_until_the_user_says(sb, ada, bob, archive, wait):
    nasa, feed = ada.watch("nasa"), sb.web.feed("/feed")
    for person in (ada, bob):
        person.run("watch", feed.url)
    leaver = Person.added(sb, 3003, "cy")
    command("backup", archive)
    bob.say("/pause")
    leaver.say("/forget")
    leaver.press("Erase")
    feed.add("While the bot was down [score 9]")
    wait(hours=1)
    sb.requests.clear()

    command("restore", archive, "--replace")
    sb.x.post(nasa, "Not bought [score 9]")
    wait(minutes=15)
    for person in (ada, bob):
        person.cycle()

    assert all(person.told("went back to a backup") for person in (ada, bob, leaver))
    assert "While the bot was down" in ada.digests[0].text and not bob.digests and leaver.tenant.paused_at
    assert not sb.calls("x", "GET") and not sb.calls("gemini", "POST")
    assert "/resume" in ada.say("/status").text and not ada.told("used up")

    ada.say("/resume")
    wait(minutes=1)
    sb.x.post(nasa, "Bought [score 9]")
    ada.cycle()
    assert "Bought" in ada.digests[1].text and "Not bought" not in ada.digests[1].text


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(ada, bob, archive):
    def add_a_draft():
        bob.schedule("Written meanwhile")
        connection.close()

    def write_between_tables(model, rows=saving._rows):
        yield from rows(model)
        if model.__name__ == "Draft":
            writer = threading.Thread(target=add_a_draft)
            writer.start()
            writer.join(10)
            assert not writer.is_alive()

    with mock.patch.object(saving, "_rows", write_between_tables):
        command("backup", archive)

    counts = json.loads(ZipFile(archive).read("manifest.json"))["rows"]
    assert (Draft.unscoped.count(), counts["publishing_draft"], counts["publishing_part"]) == (1, 0, 0)


@pytest.mark.slow
def test_a_backup_reports_missing_files_and_overwrites_nothing(lived_in, ada, archive, capsys):
    Media.objects.for_chat(ada.id).first().file.delete(save=False)

    assert "and 1 files" in command("backup", archive)

    assert "Left out 1 files" in capsys.readouterr().err
    with pytest.raises(CommandError, match="already exists"):
        command("backup", archive)
    with pytest.raises(CommandError, match="no folder"):
        command("backup", archive / "backup.zip")


@pytest.mark.slow
def test_a_refused_restore_changes_nothing(lived_in, ada, archive, settings, tmp_path):
    command("backup", archive)
    good = archive.read_bytes()
    ada.schedule("Since the backup")
    Media.objects.for_chat(ada.id).delete()
    before = every_row(), every_file(settings.MEDIA_ROOT)

    def assert_refused(says, options=("--replace",)):
        with pytest.raises(CommandError, match=says):
            command("restore", archive, *options)
        assert (every_row(), every_file(settings.MEDIA_ROOT)) == before
        archive.write_bytes(good)

    assert_refused("not empty. Use --replace", options=())
    in_a_picture = good.index(b"IDAT")
    for damaged in (b"", good[:-100], good[:in_a_picture] + b"?" + good[in_a_picture + 1 :]):
        archive.write_bytes(damaged)
        assert_refused("damaged")
    for change, says in (
        (lambda entries: entries.pop("tables/twitter_item.jsonl"), "damaged"),
        (with_manifest(format=2), "later release"),
        (with_manifest(migrations=[["twitter", "0999_later"]]), "later release"),
        (lambda entries: entries.update({"tables/tenants_tenant.jsonl": b""}), "refused a row"),
    ):
        rewrite(archive, change)
        assert_refused(says)
    with mock.patch.object(FileSystemStorage, "_save", side_effect=OSError("No space left on device")):
        assert_refused("No space left")
    with mock.patch.object(health, "check", return_value=[health.PartHealth("bot", True, None)]):
        assert_refused("Stop `serve`")
    archive.unlink()
    assert_refused("No such file")
    settings.ENCRYPTION_KEYS = ["another key, long enough to be allowed"]
    assert_refused("needs an encryption key")
