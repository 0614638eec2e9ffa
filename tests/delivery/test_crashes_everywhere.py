"""One thread with media for X, Bluesky and Mastodon, interrupted everywhere, ends as one correct chain on each."""

import itertools

import pytest

from contentbot.cron import due
from publishing.drafts.edit import create_draft
from publishing.media.attaching import put_on, stored
from publishing.models import Draft, Hold
from publishing.schedule.scheduling import schedule
from tenants.connections import Accounts
from tests.delivery.test_crashes import Mortal
from tests.support.accounts import Elsewhere
from tests.support.marks import slow
from tests.support.media_samples import jpeg
from tests.support.people import due_lines, run_bot

TEXTS = ["One & <only>", "Two", "Two"]
WRITES = {"x": "POST /2/tweets$", "bluesky": "applyWrites", "mastodon": "POST /api/v1/statuses$"}


@pytest.fixture
def cross_post(sb, ada, bob, clock, tmp_path):
    """Schedules the thread, has `publish` run until it is out, and checks how it ended."""
    sb.x.refuses_duplicates = sb.mastodon.enforces_rate_limits = False
    elsewhere = Elsewhere(ada)
    accounts = [connection.pk for connection in Accounts(ada.tenant).connected]
    (picture := tmp_path / "picture").write_bytes(jpeg())

    def timelines():
        return ada.posts, elsewhere.skeets, elsewhere.toots

    def cross_post(publish):
        counts, messages = [len(posts) for posts in timelines()], len(ada.chat.messages)
        draft = create_draft(ada.tenant, TEXTS, accounts=accounts)
        for part in draft.parts.all()[::2]:
            with stored(ada.id, picture) as (media, _):
                put_on(part, [media])
        schedule(ada.tenant, draft.pk, draft.revision)

        see_through(ada, clock, draft, publish)

        links = {link for message in ada.chat.messages[messages:] for link in message.links}
        for timeline, count, delivery in zip(timelines(), counts, draft.deliveries.order_by("pk"), strict=True):
            posts = timeline[count:]
            assert [post.text for post in posts] == TEXTS
            assert [post.parent for post in posts] == [None, *posts[:2]]
            assert [len(post.media) for post in posts] == [1, 0, 1]
            assert [part.url for part in delivery.parts.all()] == [post.url for post in posts]
            assert posts[0].url in links

    yield cross_post
    assert not Hold.objects.for_chat(ada.id).exclude(delivery__connection__network="x").exists()
    assert (bob.posted, bob.chat.messages) == ([], [])


def publish():
    for line in due_lines():
        due.publish_line(line)


def see_through(ada, clock, draft, publish):
    for _ in range(12):
        publish()
        statuses = set(draft.deliveries.values_list("status", flat=True))
        if statuses == {Draft.Status.PUBLISHED}:
            run_bot(updates=False)
            # The next thread's text is the same, and X's clock is given a margin.
            clock.advance(seconds=10)
            return
        if Draft.Status.HELD in statuses:
            run_bot(updates=False)
            ada.press("✋ X")
            ada.press("Send again")
        clock.advance(minutes=4)
    raise AssertionError(f"The deliveries are still {statuses}.")


@pytest.mark.slow
@pytest.mark.parametrize("first", range(1, 4))
def test_a_death_at_every_request_and_commit(cross_post, first):
    """Each case takes every third moment, so that the workers can share them."""
    for moment in itertools.count(first, 3):
        process = Mortal(dies_at=moment)

        def publish_mortally(process=process):
            with process.running():
                publish()

        cross_post(publish_mortally)
        if not process.has_died:
            break
    assert moment > 50


@pytest.mark.slow
def test_the_first_write_to_each_network_loses_its_answer(sb, cross_post):
    for network, pattern in WRITES.items():
        sb.fail(network, pattern, "lose_reply")

    cross_post(publish)

    assert {call.service for call in sb.requests if call.fault} == set(WRITES)


@pytest.mark.parametrize("fault", slow("lose_reply", "drop", "error_after"))
def test_a_fault_at_every_request_of_all_three_at_once(sb, cross_post, fault):
    for requests_before in itertools.count():
        sb.heal()
        sb.requests.clear()
        for network in WRITES:
            sb.fail(network, "", fault, skip=requests_before)

        cross_post(publish)

        if not any(call.fault for call in sb.requests):
            break
    assert requests_before >= 6
