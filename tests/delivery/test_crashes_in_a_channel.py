"""A thread for a channel, interrupted everywhere, ends as one chain if its user answers with what they see there."""

import itertools
import re

import pytest

from contentbot.cron.corrections import pull_back
from publishing.drafts.edit import create_draft
from publishing.media.attaching import put_on, stored
from publishing.models import Draft
from publishing.networks.telegram import pace
from publishing.schedule.scheduling import schedule
from tenants.connections import Accounts
from tests.delivery.test_crashes import Mortal
from tests.delivery.test_crashes_everywhere import TEXTS, publish
from tests.support.accounts import connect_channel
from tests.support.marks import slow
from tests.support.media_samples import jpeg
from tests.support.people import run_bot


@pytest.fixture
def channel(ada, bob, clock, monkeypatch):
    monkeypatch.setattr(pace, "BURST", 10_000)
    yield connect_channel(ada)
    assert bob.chat.messages == []


@pytest.fixture
def post_thread(ada, channel, clock, tmp_path):
    """Schedules the thread, has `publish` run until it is out, and returns the answers that it took."""
    (picture := tmp_path / "picture").write_bytes(jpeg())

    def post_thread(publish):
        channel.by_id.clear()
        draft, answers = create_draft(ada.tenant, TEXTS, accounts=[Accounts(ada.tenant).connected[-1].pk]), []
        for position in (0, 0, 2):
            with stored(ada.id, picture) as (media, _):
                put_on(draft.parts.all()[position], [media])
        schedule(ada.tenant, draft.pk, draft.revision)

        for _ in range(12):
            publish()
            if (status := draft.deliveries.get().status) == Draft.Status.PUBLISHED:
                break
            if status == Draft.Status.HELD:
                run_bot(updates=False)
                part = int(re.search(r"whether part (\d)", ada.last.text)[1])
                answers.append("It is there" if len(channel.posts) == part else "Send again")
                ada.press(answers[-1])
            clock.advance(minutes=4)

        assert status == Draft.Status.PUBLISHED
        assert [(post.text, len(post.media)) for post in channel.posts] == list(zip(TEXTS, (2, 0, 1), strict=True))
        return answers

    return post_thread


@pytest.mark.slow
@pytest.mark.parametrize("first", [1, 2])
def test_a_death_at_every_request_and_commit(post_thread, first):
    """Each case takes every other moment, so that the workers can share them."""
    answers = []
    for moment in itertools.count(first, 2):
        process = Mortal(dies_at=moment)

        def publish_mortally(process=process):
            with process.running():
                publish()

        answers += post_thread(publish_mortally)
        if not process.has_died:
            break
    assert moment > 20 and answers


@pytest.mark.parametrize("fault", slow("lose_reply", "drop", "error_after"))
def test_a_fault_at_every_request(sb, channel, post_thread, fault):
    answers = []
    for requests_before in itertools.count():
        sb.heal()
        sb.requests.clear()
        sb.fail("telegram", "", fault, skip=requests_before, caller=channel.id)

        answers += post_thread(publish)

        if not any(call.fault for call in sb.requests):
            break
    assert requests_before == 6 and answers == ["Send again" if fault == "drop" else "It is there"] * 3


def test_a_picture_is_sent_again_after_the_clock_was_set_back(sb, ada, channel, clock, post_thread):
    def publish_with_the_clock_ahead_at_first():
        lead = 0 if sb.calls("telegram", "/sendMediaGroup") else 1
        clock.advance(hours=lead)
        publish()
        clock.advance(hours=-lead)
        pull_back()

    sb.fail("telegram", "/sendMediaGroup", "drop", caller=channel.id)

    assert post_thread(publish_with_the_clock_ahead_at_first) == ["Send again"]
