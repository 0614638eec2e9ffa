"""Publishing to two servers of the Mastodon API through a relay that loses answers, judged from their own records."""

import pytest

from publishing.drafts.edit import create_draft
from publishing.drafts.subjects import Subject
from publishing.schedule.scheduling import schedule
from tests.real.readers import MARKS
from tests.real.relay import Relay
from tests.support.media_samples import jpeg
from tests.support.people import do, run_bot
from tests.support.writers import POST, Writer

pytestmark = MARKS

TEXTS = ["One & *only* <one> :-) for @nobody https://example.com/a?b=1&c=2", "Two 🚀", "Two 🚀"]


@pytest.fixture
def relay(fedi):
    with Relay(fedi.url) as relay:
        yield relay


@pytest.fixture
def cy(sb, clock, fedi, relay):
    cy = Writer.joined(sb, 3003, "cy")
    cy.account = fedi.add_account("cy")
    cy.connect(relay.url, cy.account.token)
    return cy


@pytest.mark.parametrize("fault", ["lose_reply", "error_after", "drop"])
def test_a_thread_with_a_picture_arrives_once_whichever_part_is_in_doubt(fedi, relay, cy, clock, fault):
    for part in range(3):
        before = {status["id"] for status in cy.account.statuses()}
        relay.fail(POST, fault, skip=part)
        draft = cy.queue(*TEXTS, files={0: (jpeg(), "Teal é")}, options={"warning": "Test"})

        if cy.wait_for_an_ending(clock) == "held":
            assert fault == "drop" and not fedi.honours_keys
            cy.press("Send again")
            assert cy.wait_for_an_ending(clock) == "published"

        new = {status["id"]: status for status in cy.account.statuses() if status["id"] not in before}
        ids = [part.remote_id for part in draft.deliveries.get().parts.all()]
        assert sorted(new) == sorted(ids)
        assert [new[each]["in_reply_to_id"] for each in ids] == [None, *ids[:2]]
        assert [[file["description"] for file in new[each]["media_attachments"]] for each in ids] == [
            ["Teal é"],
            [],
            [],
        ]
        assert [cy.account.source_of(each).replace("\u2060", "") for each in ids] == TEXTS
        assert {status["spoiler_text"] for status in new.values()} == {"Test"}


def test_a_bare_name_mentions_nobody(fedi, cy):
    stranger = fedi.add_account("stranger")

    cy.schedule(f"Hello @{stranger.username}")
    run_bot()

    assert [status["mentions"] for status in cy.account.statuses()] == [[]]


def test_a_quote_is_a_link_unless_the_server_says_that_its_author_allows_it(fedi, relay, cy):
    """snac2 has no quotes. The mock has, but leaves out `quote_approval`."""
    theirs = fedi.add_account("author").post("Quotable")
    subject = Subject(theirs["url"], "Quotable", "author")
    relay.fail(POST, "lose_reply")

    draft = create_draft(cy.tenant, ["Just so"], subject=subject)
    schedule(cy.tenant, draft.pk, draft.revision)
    run_bot()

    (status,) = cy.account.statuses()
    assert theirs["url"] in status["content"] and not status.get("quote")
    assert cy.drafts.last().status == "published"


def test_a_take_down_says_only_what_is_true(fedi, relay, cy):
    cy.schedule("One", "Two")
    run_bot()

    do(cy, "Take down", "Yes")

    left, status = len(cy.account.statuses()), cy.drafts.last().status
    assert (left, status) == ((0, "taken_down") if fedi.can_delete else (2, "published"))
    assert bool(cy.told("still up")) != fedi.can_delete
