"""`doctor CHAT_ID --live`, judged from the stand-ins' records."""

import io
import re
from contextlib import suppress
from decimal import Decimal
from unittest import mock

import pytest
from django.core.management import CommandError, call_command

from publishing.networks.x.publisher import XPublisher
from tests.support.accounts import Elsewhere
from tests.support.people import command

X_POST, TOOT = "POST /2/tweets$", "POST /api/v1/statuses$"


def live(person, answer="yes\n"):
    """What it prints from the price on."""
    printed = io.StringIO()
    with mock.patch("sys.stdin", io.StringIO(answer)), suppress(CommandError):
        call_command("doctor", str(person.id), "--live", stdout=printed)
    return printed.getvalue().partition("\n\n")[2]


def failures(report):
    return [" ".join(found.split()) for found in re.findall(r"FAILED(.*\n.*)", report)]


@pytest.fixture
def left_up(sb, ada, bob, clock, wait):
    """Connects Ada everywhere. Returns a count of her posts on each network, once the bot has had time for more."""
    elsewhere = Elsewhere(ada)

    def left_up():
        wait(minutes=10)
        return len(ada.posts), len(elsewhere.skeets), len(elsewhere.toots)

    with mock.patch("contentbot.ops.doctor.trial.sleep", lambda seconds: clock.advance(seconds=10 * seconds)):
        yield left_up
    assert (bob.posted, bob.chat.messages) == ([], [])


@pytest.mark.slow
def test_it_posts_reads_back_and_deletes_everywhere_within_its_price(sb, ada, left_up):
    before = sb.x.bill(ada.x)

    report = live(ada)

    assert not failures(report) and left_up() == (0, 0, 0)
    assert report.count("Read it back") == report.count("Deleted 2 posts") == 3
    for measured in (
        "keeps an author’s replies",
        "link to a post: It shows as",
        "made no second post",
        "server says whether",
    ):
        assert measured in report
    assert [bool(post.media) for post in sb.bluesky.posts.values()] == [True, False]
    price = Decimal(re.search(r"costs about \$(\d+\.\d+)", report)[1])
    assert price - Decimal("0.02") <= sb.x.bill(ada.x) - before <= price


@pytest.mark.parametrize("answer", ["", "y\n", "yes please\n"])
def test_without_a_yes_nothing_is_posted(ada, left_up, answer):
    assert live(ada, answer).endswith("Nothing was posted.\n")
    assert left_up() == (0, 0, 0) and not ada.drafts.exists()


def test_it_needs_a_user_with_an_account(sb):
    command("add_user", 7)
    for arguments, says in (((), "needs the CHAT_ID"), ((7,), "no account")):
        with pytest.raises(CommandError, match=says):
            command("doctor", *arguments, "--live", stdin="yes")


@pytest.mark.slow
def test_a_wrong_assumption_is_named_with_its_setting(sb, ada, left_up):
    sb.x.exclude_keeps_self_replies = False
    sb.mastodon.ignores_keys = True

    replies, key = failures(live(ada))

    assert "X_EXCLUDE_KEEPS_SELF_REPLIES=false" in replies and "made a second post" in key
    assert left_up() == (0, 0, 0)


@pytest.mark.slow
def test_a_slow_timeline_is_named_with_its_setting(sb, ada, left_up):
    sb.x.timeline_lag = 3600

    assert "Raise LOOK_AGAIN_SECONDS" in failures(live(ada))[-1]
    assert left_up() == (0, 0, 0)


@pytest.mark.slow
def test_half_a_thread_is_deleted_and_never_finished_and_the_next_account_is_tried(sb, ada, left_up):
    sb.fail("x", X_POST, "rate_limit", skip=1)
    sb.fail("mastodon", TOOT, "lose_reply")

    report = live(ada)

    (failure,) = failures(report)
    assert "@ada on X" in failure and report.count("Read it back") == 2
    assert left_up() == (0, 0, 0)


@pytest.mark.slow
def test_what_could_not_be_deleted_or_confirmed_is_named(sb, ada, left_up):
    sb.fail("x", X_POST, "drop")
    sb.fail("bluesky", "deleteRecord", "error", times=None)

    *_, unsure, undeleted = failures(live(ada))

    assert "may be up" in unsure and "https://x.com/ada" in unsure
    assert "Could not delete" in undeleted and all(post.url in undeleted for post in sb.bluesky.posts.values())
    assert left_up() == (0, 2, 0)


def test_ctrl_c_in_mid_request_leaves_nothing_up_or_queued(ada, left_up):
    send = XPublisher.send

    def interrupted(publisher, attempt):
        send(publisher, attempt)
        raise KeyboardInterrupt

    with mock.patch.object(XPublisher, "send", interrupted), pytest.raises(KeyboardInterrupt):
        live(ada)

    assert left_up() == (0, 0, 0)
