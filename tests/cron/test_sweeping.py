"""The coordinator fetches the public feeds first, and a user with nothing new gets no job."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tenants.models import Problem
from tests.sources.conftest import announced
from tests.support.people import Person, command, run_bot, run_queue
from twitter.models import Source
from twitter.polling import sweeping
from twitter.sources.base import Pace
from twitter.sources.feeds import site
from twitter.sources.web import host_of


@pytest.fixture
def cycle(sb, clock):
    def run(minutes=15):
        """Returns who got a job."""
        clock.advance(minutes=minutes)
        sb.requests.clear()
        queued = command("run_coordinator")
        run_queue("cycles")
        run_bot()
        return {int(line) for line in queued.split() if line.isdigit()}

    return run


def reader(sb, chat_id, *feeds):
    command("add_user", chat_id)
    person = Person(sb, chat_id, f"user{chat_id}")
    person.run("watch", *(feed.url for feed in feeds))
    person.cycle()
    return person


def test_each_feed_is_fetched_once_and_only_users_with_news_get_a_job(sb, cycle):
    shared, own = sb.web.feed("/shared"), sb.web.feed("/own?token=0123456789abcdef0123456789abcdef")
    cy, dee = reader(sb, 3, shared, own), reader(sb, 4, shared)
    own.add("For Cy")

    assert cycle() == {cy.id} and len(sb.calls("web")) == 2
    assert cycle() == set() and len(sb.calls("web")) == 2
    shared.add("For both")
    assert cycle() == {cy.id, dee.id} and len(sb.calls("web")) == 2

    assert (announced(cy), announced(dee)) == (["For Cy", "For both"], ["For both"])


def test_a_user_with_no_job_is_seen_to_be_read_and_never_stalls(sb, cycle, ada):
    feed = sb.web.feed("/feed")
    cy = reader(sb, 3, feed)
    ada.watch("nasa")

    assert [cycle(minutes=30) for _ in range(8)] == [{ada.id}] * 8

    assert "Last cycle: " in (status := cy.say("/status").text) and "14:00" in status
    assert f"{Source.objects.for_chat(cy.id).get().last_polled_at:%H:%M}" == "14:00"
    feed.add("News")
    command("run_coordinator")
    assert not Problem.unscoped.exists()


def test_a_cycle_that_is_asked_for_still_looks(sb, cycle):
    cy = reader(sb, 3, feed := sb.web.feed("/feed"))
    cycle()
    feed.add("Just now")

    cy.cycle()

    assert announced(cy) == ["Just now"]


def test_every_watcher_hears_once_of_a_failing_feed_and_of_its_return(sb, cycle):
    feed = sb.web.feed("/feed")
    people = reader(sb, 3, feed), reader(sb, 4, feed)
    sb.fail("web", "feed", "error", times=None)

    assert [len(cycle()) for _ in range(4)] == [2, 2, 2, 0]
    assert [len(person.chat.messages) for person in people] == [1, 1]
    sb.heal()
    assert [len(cycle()) for _ in range(2)] == [2, 0]

    assert [len(person.chat.messages) for person in people] == [2, 2] and not Problem.unscoped.exists()


def test_a_change_of_taste_gets_one_job(sb, cycle):
    feed = sb.web.feed("/feed")
    cy, _ = reader(sb, 3, feed), reader(sb, 4, feed)

    cy.say("/settings")
    cy.press("Interests")
    cy.say("rockets")

    assert [cycle(), cycle()] == [{cy.id}, set()]


def test_a_crowded_hosts_turns_go_round_the_users(sb, cycle, monkeypatch):
    reader(sb, 3, sb.web.feed("/cy1"), sb.web.feed("/cy2"))
    reader(sb, 4, sb.web.feed("/dee"))
    monkeypatch.setattr(site, "pace", lambda address: Pace(host_of(address), fetches=1))

    fetched = [(cycle(), [call.path for call in sb.calls("web")])[1] for _ in range(4)]

    assert fetched == [["/cy1"], ["/dee"], ["/cy2"], ["/dee"]]


def test_one_users_refused_feeds_do_not_use_up_anothers_turn(sb, cycle, monkeypatch):
    reader(sb, 3, *(sb.web.feed(f"/keyed{number}") for number in range(10)))
    dee = reader(sb, 4, other := sb.web.feed("/other"))
    monkeypatch.setattr(site, "pace", lambda address: Pace(host_of(address), fetches=11, has_one_limit=False))
    sb.fail("web", "keyed", "rate_limit", times=None, seconds=86400)
    other.add("News")

    cycle()

    assert announced(dee) == ["News"]


@pytest.mark.parametrize("sweep", [lambda seconds, sweep=sweeping.sweep: sweep(seconds=0), None])
def test_jobs_fetch_what_a_late_or_crashed_sweep_left(sb, cycle, monkeypatch, sweep):
    cy = reader(sb, 3, feed := sb.web.feed("/feed"))
    feed.add("News")
    monkeypatch.setattr(sweeping, "sweep", sweep)

    assert cycle() == {cy.id} and announced(cy) == ["News"]


def test_more_quiet_users_and_feeds_cost_no_more_queries(sb, cycle):
    def queries_with(*chat_ids):
        for chat_id in chat_ids:
            reader(sb, chat_id, sb.web.feed(f"/feed{chat_id}"))
        with CaptureQueriesContext(connection) as queries:
            assert cycle() == set()
        return len(queries)

    assert queries_with(3) == queries_with(4, 5, 6)
