"""On every kind of server, a thread with media that is interrupted anywhere ends as exactly one correct chain."""

import itertools

import pytest

from tests.delivery.test_crashes import Mortal, publish
from tests.support.media_samples import gif, jpeg
from tests.support.people import run_bot
from tests.support.writers import POST

TEXTS = ["One & <only> https://example.com/a", "Two", "Two"]
SERVERS = ["mastodon", "repeat_gives_500", "ignores_keys", "another"]


@pytest.fixture
def server(request, sb, cy):
    sb.mastodon.enforces_rate_limits, sb.mastodon.processing_polls = False, 0
    if request.param == "another":
        sb.mastodon.pose_as_another_server()
    elif request.param != "mastodon":
        setattr(sb.mastodon, request.param, True)
    cy.connect()
    return request.param


def see_a_thread_through(cy, clock, server, *, run=publish, first=lambda: None):
    before, receipts = len(cy.toots), len(cy.told("Published"))
    draft = cy.queue(*TEXTS, files={0: (jpeg(), "Teal"), 2: (gif(), "")})
    first()
    while cy.wait_for_an_ending(clock, run) == "held":
        assert server == "another", "Mastodon's own keys make a question needless."
        cy.chat.press("Send again")
        run_bot()
    posts = cy.toots[before:]
    assert [post.text for post in posts] == TEXTS
    assert [post.parent for post in posts] == [None, *posts[:2]]
    assert [[file.kind for file in post.media] for post in posts] == [["image"], [], ["gifv"]]
    assert [part.url for part in draft.deliveries.get().parts.all()] == [post.url for post in posts]
    assert len(cy.told("Published")) == receipts + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "earlier_fault"),
    [("ignores_keys", None), ("repeat_gives_500", None), ("repeat_gives_500", "drop"), ("another", "drop")],
    indirect=["server"],
)
def test_a_death_at_every_request_and_commit(sb, cy, clock, server, earlier_fault):
    """With an earlier fault on the last part, the moments are those of finding out and carrying on."""

    def first():
        if earlier_fault:
            sb.fail("mastodon", POST, earlier_fault, skip=2)
            publish()

    for moment in itertools.count(1):
        process = Mortal(dies_at=moment)

        def run(process=process):
            with process.running():
                publish()

        see_a_thread_through(cy, clock, server, run=run, first=first)
        if not process.has_died:
            break
    assert moment > (5 if earlier_fault else 20)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "fault"),
    [
        ("another", "lose_reply"),
        *(pytest.param(server, "drop", marks=pytest.mark.slow) for server in SERVERS),
        pytest.param("repeat_gives_500", "error_after", marks=pytest.mark.slow),
        pytest.param("ignores_keys", "lose_reply", marks=pytest.mark.slow),
        pytest.param("mastodon", "nulls", marks=pytest.mark.slow),
    ],
    indirect=["server"],
)
def test_a_fault_at_every_request(sb, cy, clock, server, fault):
    for requests_before in itertools.count():
        sb.requests.clear()
        sb.fail("mastodon", "", fault, skip=requests_before)

        see_a_thread_through(cy, clock, server)

        if not any(call.fault for call in sb.requests):
            break
    assert requests_before >= 7


def keys_sent(sb):
    return [call.headers["idempotency-key"] for call in sb.calls("mastodon", POST)]


@pytest.mark.parametrize("server", ["mastodon", "repeat_gives_500"], indirect=True)
def test_a_first_request_that_arrives_just_before_the_resend_is_not_doubled(sb, cy, clock, server):
    def arrive_late(request, phase):
        if phase == "before" and len(calls := sb.calls("mastodon", POST)) == 2 and request is calls[1]:
            sb.mastodon.handle(calls[0])

    sb.fail("mastodon", POST, "drop")
    sb.on_request = arrive_late
    cy.queue("Once")

    assert cy.wait_for_an_ending(clock) == "published"
    assert [post.text for post in cy.toots] == ["Once"]
    assert [call.status for call in sb.calls("mastodon", POST)] == [None, 200 if server == "mastodon" else 500]


@pytest.mark.parametrize(("server", "minutes"), [("another", 4), ("mastodon", 55)], indirect=["server"])
def test_with_no_key_to_rely_on_the_user_is_asked(sb, cy, clock, server, minutes):
    sb.fail("mastodon", POST, "drop")
    cy.queue("Once")
    run_bot()
    clock.advance(minutes=minutes)

    assert cy.wait_for_an_ending(clock) == "held"
    assert "can’t tell" in cy.last.text and len(keys_sent(sb)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("server", ["mastodon"], indirect=True)
def test_a_post_that_its_author_deleted_meanwhile_is_not_brought_back_unasked(sb, cy, clock, server):
    sb.fail("mastodon", POST, "lose_reply")
    sb.on_request = lambda *_: [sb.mastodon.delete(post) for post in cy.toots]
    cy.queue("Regretted")
    run_bot()
    sb.on_request = None

    assert cy.wait_for_an_ending(clock) == "held" and not cy.toots

    cy.press("Send again")

    assert cy.wait_for_an_ending(clock) == "published" and len(cy.toots) == 1


@pytest.mark.slow
@pytest.mark.parametrize("server", ["another"], indirect=True)
def test_only_the_servers_ids_say_what_came_after(sb, cy, clock, server):
    """The same words from a moment before are not taken for it, and it is found behind pages of newer posts."""
    sb.mastodon.post(cy.account, "Good morning")
    sb.fail("mastodon", POST, "drop")
    cy.queue("Good morning")
    assert cy.wait_for_an_ending(clock) == "held"

    sb.mastodon.max_page = 2
    for number in range(5):
        sb.mastodon.post(cy.account, f"By hand {number}")
    sb.fail("mastodon", POST, "lose_reply")
    cy.press("Send again")

    assert cy.wait_for_an_ending(clock) == "published"
    assert cy.deliveries.last().url == cy.toots[-1].url and len(cy.toots) == 7


@pytest.mark.slow
@pytest.mark.parametrize("server", ["ignores_keys"], indirect=True)
def test_a_post_for_followers_is_not_taken_for_absent_while_the_login_is_dead(sb, cy, clock, server):
    sb.fail("mastodon", POST, "lose_reply")
    sb.on_request = lambda *_: cy.toots and sb.mastodon.revoke_tokens(cy.account)
    cy.queue("Between us", options={"visibility": "followers"})
    for _ in range(3):
        run_bot()
        clock.advance(minutes=4)
    sb.on_request = None
    assert len(cy.told("does not accept this login")) == 1

    cy.connect()

    assert cy.wait_for_an_ending(clock) == "published" and len(cy.toots) == len(keys_sent(sb)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("server", ["mastodon"], indirect=True)
def test_a_mention_that_is_dropped_as_spam_gets_no_receipt(sb, cy, clock, server):
    sb.mastodon.takes_mentions_for_spam = True
    cy.queue(f"Hello {sb.mastodon.add_user('friend').address}")

    assert cy.wait_for_an_ending(clock) == "held" and not cy.told("Published")
