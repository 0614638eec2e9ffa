"""Data that release 2 wrote has to survive every later migration. `record.py` says what is in it."""

import pytest
from django.db import connection
from django.test import Client

from contentbot.ops import schema
from tenants.models import Notice
from tests.accounts.test_keys import everything_stored
from tests.released.cast import UNANSWERED
from tests.released.releases import Release
from tests.support.people import command, run_bot

pytestmark = pytest.mark.slow

HELD_A_FEEDS_KEY = {("twitter_twitteraccount", "page_url"), ("twitter_publicentry", "content")}


@pytest.fixture
def release():
    return Release(2)


@pytest.fixture
def press(release, cast):
    """Presses a button as release 2 sent it."""

    def press(words, label):
        cast.ada.chat.press_data(release.button(words, label))
        run_bot()
        return cast.ada.last

    return press


def since(before, cast):
    return {network: texts[len(before[network]) :] for network, texts in cast.posted().items()}


def test_its_database_migrates_whole_and_carries_on(sb, release, cast, upgraded, receiver, press, wait):
    ada, bob, before = cast.ada, cast.bob, cast.posted()
    assert {(table, column) for table, _, column in release.differences()} == HELD_A_FEEDS_KEY
    assert "k3yK3y" not in everything_stored()
    sb.x.refuses_duplicates = False
    sb.x.add_user("esa")

    # The open question, the waiting job and digest, and the attempts in doubt. Only Mastodon never got its post.
    ada.say("The new words")
    assert ada.told("The new words")
    for _ in range(3):
        wait(minutes=3)
    assert bob.told("@esa") and len(ada.told("Splashdown")) == 1
    assert since(before, cast) == {"x": [], "bluesky": [], "mastodon": [UNANSWERED]}

    # The queue: Mastodon has its own words and Bluesky its own time.
    before = cast.posted()
    sb.x.post(cast.nasa, "After the upgrade [score 9]")
    cast.blog.add("Before anyone watched")
    cast.blog.add("Landing legs [score 9]", "<p>They fold.</p>")
    cast.blog.add("Lunch [score 2]")
    cast.blog.add("A new article [score 9]")
    for _ in range(5):
        wait(hours=1)
        for person in (ada, bob):
            person.cycle()
    assert since(before, cast) == {
        "x": ["Scheduled and tailored", "Imported row"],
        "bluesky": ["Imported row", "Scheduled and tailored"],
        "mastodon": ["Mastodon's own words", "Imported row"],
    }
    assert cast.posts("mastodon")[-2].visibility == "unlisted" and bob.posted[-1] == "Queued by Bob"
    assert len(ada.told("After the upgrade")) == len(ada.told("A new article")) == 1
    assert not ada.told("Liftoff") and not ada.told("Landing legs") and not ada.told("Is it reusable?")

    # Its token and its webhook.
    headers = {"Authorization": f"Bearer {release.outside['token']}"}
    assert "Proposed by a script" in Client().get("/api/v1/drafts?limit=100", headers=headers).text
    assert any("Imported row" in str(event) for event in receiver.events(release.outside["webhook_secret"]))
    assert not [person for person in (ada, bob) if person.told("went wrong") or person.told("no longer here")]


def test_its_buttons_still_work(sb, release, cast, upgraded, press, wait):
    for _ in range(3):
        wait(minutes=3)
    before = cast.posted()

    answer = f"{cast.strangers['mastodon'].address} Yes, twice"
    press("Tailored and not scheduled", "Publish")
    press("Yes, twice", "Publish")
    press("as @ada.test on Bluesky", "Publish now")
    press("Partly out", "✋ Mastodon")
    cast.ada.press("Resume")
    assert since(before, cast) == {
        "x": ["Tailored and not scheduled"],
        "bluesky": ["Tailored and not scheduled", "Scheduled and tailored"],
        "mastodon": ["Unsent words for Mastodon", answer, "The rest"],
    }
    assert cast.posts("mastodon")[-1].parent.text == "Partly out"

    press("Second wording", "Undo")
    assert cast.ada.told("First wording")
    press("It will not go out", "Undo")
    assert "Deleted" in [button.label.split()[-1] for button in cast.ada.say("/drafts").buttons]
    press("A thread about engines", "Draft")
    assert "engines" in cast.ada.last.text
    press("Published everywhere", "Take down everywhere")
    cast.ada.press("Yes")
    assert not any("Published everywhere" in texts for texts in cast.posted().values())
    assert not cast.ada.told("went wrong") and not cast.ada.told("no longer here")


def test_every_notice_that_it_stored_is_still_put_into_words(release, cast, not_upgraded, wait):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE tenants_notice SET status = 'pending', replaces = NULL, progress = '[]', tries = 0")
    command("migrate")

    wait(minutes=1)

    assert not list(Notice.unscoped.exclude(status="sent", error="").values_list("kind", "data", "error"))
    assert not cast.ada.told("no longer here")


def test_its_backup_restores_and_nothing_goes_out_unasked(release, cast, world, wait):
    before = cast.posted()

    command("restore", release.backup, "--replace")
    for _ in range(6):
        wait(hours=1)

    assert schema.is_migrated() and cast.posted() == before and cast.bob.posted == ["Published by Bob"]
    lost = {table for table, _, column in release.differences() if column is None}
    assert lost <= {"bot_conversation", "bot_job", "tenants_lease", "tenants_throttle", "publishing_card"}


def test_a_waiting_post_loses_the_key_of_the_private_feed_that_it_links_to(cast, not_upgraded, wait):
    with connection.cursor() as cursor:
        cursor.execute("SELECT first_id, link FROM twitter_tweet WHERE link LIKE '%k3yK3y%'")
        about = "source_first_id = %s, source_url = %s, quote = 'link'"
        # The imported row, and its copies.
        cursor.execute(f"UPDATE publishing_draft SET {about} WHERE 28 IN (id, original_id)", cursor.fetchone())
    command("migrate")

    for _ in range(3):
        wait(minutes=3)
    for _ in range(5):
        wait(hours=1)

    assert all("Imported row" in texts for texts in cast.posted().values())
    assert "k3yK3y" not in everything_stored() + str(cast.posted())
