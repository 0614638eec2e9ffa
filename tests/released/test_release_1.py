"""Data that release 1 wrote has to survive every later migration."""

import pytest
from django.contrib.auth.models import Permission
from django.db import connection

from contentbot.ops import schema
from tests.released.cast import MADE_AT, UNANSWERED
from tests.released.releases import Release
from tests.support.people import command, run_bot

pytestmark = pytest.mark.slow

# So that nothing goes out twice, a restore holds the queue, outdates buttons and drops work in progress.
CHANGED_ON_PURPOSE = {
    *((table, None) for table in ("bot_conversation", "bot_job", "tenants_lease", "tenants_throttle")),
    *(("publishing_draft", column) for column in ("status", "revision", "tries", "due_at", "upload_at", "last_error")),
    *(("twitter_twitteraccount", column) for column in ("watch_from", "since_id")),
    ("publishing_hold", "resolved_at"),
}


@pytest.fixture
def release():
    return Release(1)


def test_its_backup_restores_whole(sb, release, cast, world, wait):
    ada, bob = cast.ada, cast.bob

    assert "Held 4 scheduled drafts" in command("restore", release.backup, "--replace")

    assert schema.is_migrated()
    assert {(table, column) for table, _, column in release.differences()} == CHANGED_ON_PURPOSE
    wait(minutes=1)
    bob.press("Keep", bob.told("Queued by Bob")[0])
    wait(hours=3)
    assert (ada.posted, bob.posted) == ([], ["Queued by Bob"])


def test_this_release_backs_up_its_database_before_migrating_and_restores_that(release, not_upgraded, tmp_path):
    command("backup", tmp_path / "before.zip")
    command("restore", tmp_path / "before.zip", "--replace")

    assert schema.is_migrated()
    assert {(table, column) for table, _, column in release.differences()} == CHANGED_ON_PURPOSE


def test_its_database_migrates_whole_and_carries_on(sb, release, cast, upgraded, wait):
    ada, bob, nasa = cast.ada, cast.bob, cast.nasa
    assert release.differences() == set()
    sb.x.refuses_duplicates = False
    sb.x.post(ada.x, UNANSWERED, at=MADE_AT)
    sb.x.add_user("esa")

    ada.say("The new words")
    assert "The new words" in ada.drafts.last().parts.get().text and ada.drafts.count() == 5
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


def test_staff_keep_their_grants_and_an_accounts_trouble_is_still_told(cast, not_upgraded, django_user_model, wait):
    clerk = django_user_model.objects.create(username="clerk", is_staff=True)
    clerk.user_permissions.set(Permission.objects.filter(codename__in=["view_tweet", "view_accountoverview"]))
    clerk.groups.create(name="Editors").permissions.set(Permission.objects.filter(codename="change_twitteraccount"))
    with connection.cursor() as cursor:
        cursor.execute("UPDATE twitter_twitteraccount SET trouble = 'protected'")
        trouble = "kind = 'account_trouble', data = '{\"account_id\": 1}', chat_id = 1001"
        cursor.execute(f"UPDATE tenants_notice SET {trouble} WHERE status = 'pending'")

    command("migrate")
    wait(minutes=3)

    granted = {name.removeprefix("twitter.") for name in clerk.get_all_permissions()}
    assert granted == {"view_tweet", "view_item", "view_sourceoverview", "change_twitteraccount", "change_source"}
    assert cast.ada.told("I can’t read @nasa")
