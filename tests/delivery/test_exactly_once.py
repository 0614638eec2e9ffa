"""Every way of not knowing whether a post went out. X's refusal of duplicates is off, so it cannot hide a resend."""

import pytest

from tests.support.people import labels, run_bot

POST = "POST /2/tweets$"


@pytest.fixture(autouse=True)
def duplicates_allowed(sb, clock, bob):
    sb.x.refuses_duplicates = False
    yield
    assert (bob.posted, bob.chat.messages) == ([], [])


def ask_about(sb, ada, wait, text="Hello"):
    ada.schedule(text)
    sb.fail("x", POST, "drop")
    for seconds in (0, 91, 181):
        wait(seconds=seconds)
    assert "can’t tell" in ada.last.text
    return ada.last


@pytest.mark.parametrize("fault", ["lose_reply", "error_after", "garbage_after"])
def test_a_post_whose_answer_was_lost_is_found_although_x_rewrote_it(sb, ada, wait, fault):
    texts = ["R&D <3  https://www.Example.com/a?b=1&c=2\n\ncafe\u0301 example.org", "Two"]
    ada.schedule(*texts)
    sb.fail("x", POST, fault)
    run_bot()
    wait(seconds=80)
    assert not sb.calls("x", r"GET /2/users/\d+/tweets")

    wait(seconds=11)

    assert ada.posted == texts and ada.posts[1].reply_to == ada.posts[0].id
    assert [ada.posts[0].url in message.text for message in ada.chat.messages] == [True]


def test_an_older_identical_post_is_not_a_match(sb, ada, wait, clock):
    sb.x.post(ada.x, "Hello")
    clock.advance(seconds=30)

    ask_about(sb, ada, wait)


def test_the_same_words_with_another_link_are_not_a_match(sb, ada, wait):
    ada.schedule("Read https://example.com/one")
    sb.fail("x", POST, "drop")
    run_bot()
    sb.x.post(ada.x, "Read https://example.com/two")
    wait(seconds=91)
    wait(seconds=181)

    assert "can’t tell" in ada.last.text


def test_two_identical_drafts_do_not_share_one_post(sb, ada, wait):
    ada.schedule("Hello")
    ada.schedule("Hello")
    sb.fail("x", POST, "drop")
    for seconds in (0, 91, 181):
        wait(seconds=seconds)

    assert [draft.status for draft in ada.drafts] == ["held", "published"]


@pytest.mark.slow
def test_an_absent_post_is_sent_again_only_when_the_user_says_so_and_then_once(sb, ada, wait):
    question = ask_about(sb, ada, wait)
    wait(days=1)
    ada.cycle()
    assert ada.posted == []

    _, send_again = ada.chat.button("Send again", question)
    for _ in range(2):
        ada.chat.press_data(send_again.data)
    run_bot()
    ada.chat.press_data(send_again.data)
    run_bot()

    assert ada.posted == ["Hello"]


@pytest.mark.slow
def test_a_lagging_timeline_is_looked_at_twice_and_once_more_before_sending_again(sb, ada, wait):
    sb.x.timeline_lag = 600
    ada.schedule("Hello")
    sb.fail("x", POST, "lose_reply")
    for seconds in (0, 91, 181, 400):
        wait(seconds=seconds)

    ada.press("Send again")

    assert ada.posted == ["Hello"] and "Published" in ada.last.text


def test_a_post_is_found_although_this_hosts_clock_is_ahead_of_xs(sb, ada, wait, clock):
    def at_x(request, phase):
        if request.service == "x":
            clock.advance(seconds=-40 if phase == "before" else 40)

    sb.on_request = at_x
    ada.schedule("Hello")
    sb.fail("x", POST, "lose_reply")
    run_bot()

    wait(seconds=91)

    assert ada.posted == ["Hello"] and "Published" in ada.last.text


@pytest.mark.slow
def test_a_resend_that_x_calls_a_duplicate_keeps_the_question_open(sb, ada, wait):
    sb.x.refuses_duplicates, sb.x.timeline_lag = True, 900
    ada.schedule("One", "Two")
    sb.fail("x", POST, "lose_reply")
    for seconds in (0, 91, 181):
        wait(seconds=seconds)
    ada.press("Send again")
    wait(minutes=15)

    ada.press("Look again")

    assert ada.posted == ["One", "Two"]


@pytest.mark.slow
def test_a_late_look_pays_only_for_posts_from_around_the_attempt(sb, ada, wait):
    ask_about(sb, ada, wait)
    wait(days=1)
    sb.x.post(ada.x, "Hello")

    ada.press("Look again")

    assert not sb.x.reads(ada.x) and "can’t tell" in ada.last.text


def test_checking_can_be_stopped_while_x_cannot_be_asked(sb, ada, wait):
    ada.schedule("One", "Two")
    sb.fail("x", POST, "lose_reply")
    run_bot()
    ada.x_keys.revoked = True
    wait(minutes=5)
    ada.say("/queue")
    ada.press("One")

    ada.press("Stop checking")
    ada.x_keys.revoked = False
    wait(minutes=10)

    assert ada.posted == ["One"] and ada.told("do check your profile")


@pytest.mark.slow
def test_taking_down_finds_a_part_that_x_never_confirmed(sb, ada, wait):
    sb.x.timeline_lag = 600
    ada.schedule("One", "Two", "Three")
    sb.fail("x", POST, "lose_reply", skip=1)
    for seconds in (0, 91, 181, 600):
        wait(seconds=seconds)

    ada.press("Take down")
    ada.press("Yes, take it down")

    assert ada.posted == []


@pytest.mark.slow
def test_a_failed_look_is_no_look(sb, ada, wait):
    ada.schedule("Hello")
    sb.fail("x", POST, "lose_reply")
    sb.fail("x", r"GET /2/users/\d+/tweets", "error", times=3)
    for _ in range(5):
        wait(minutes=4)

    assert ada.posted == ["Hello"] and "Published" in ada.last.text
    assert not ada.told("can’t tell")


@pytest.mark.slow
def test_looking_again_sends_nothing(sb, ada, wait):
    ask_about(sb, ada, wait)

    ada.press("Look again")

    assert ada.posted == [] and "can’t tell" in ada.last.text


def test_a_draft_that_may_be_out_can_be_deleted_but_not_edited_or_rescheduled(sb, ada, wait):
    question = ask_about(sb, ada, wait)
    draft = ada.drafts.get()
    assert not {"Edit", "Schedule"} & set(labels(question))

    ada.chat.press_data(f"publish:{draft.pk}:{draft.revision}")
    run_bot()
    assert "may already be on X" in ada.last.text
    ada.press("Delete")

    assert ada.posted == [] and ada.told("do check your profile")


def test_what_was_provably_unsent_is_retried_unasked(sb, ada, wait):
    ada.schedule("Hello")
    with sb.offline("x"):
        run_bot()

    wait(seconds=3)

    assert ada.posted == ["Hello"] and len(ada.chat.messages) == 1


def test_a_receipt_that_cannot_be_sent_posts_nothing_again(sb, ada, wait):
    ada.schedule("Hello")
    sb.fail("telegram", "sendMessage", "rate_limit", seconds=60)
    ada.cycle()
    ada.cycle()
    assert ada.posted == ["Hello"] and not ada.told("Published")

    wait(minutes=5)

    assert ada.posted == ["Hello"] and len(ada.told("Published")) == 1


def test_a_reply_waits_for_x_to_see_its_parent(sb, ada, wait, monkeypatch):
    monkeypatch.setattr("publishing.delivery.posting.PARENT_WAIT_SECONDS", (0.01,))
    sb.x.parent_lag = 20
    ada.schedule("One", "Two")
    run_bot()
    assert ada.posted == ["One"]

    wait(seconds=21)

    assert ada.posted == ["One", "Two"]


class TestAThreadThatStops:
    @pytest.fixture(autouse=True)
    def stopped(self, sb, ada):
        ada.schedule("One", "Two", "Three", "Four")
        sb.fail("x", POST, (403, {"detail": "You are not permitted to perform this action."}), skip=2)
        run_bot()
        assert "2 of 4 are live" in ada.last.text

    @pytest.mark.slow
    def test_it_can_be_mended_and_resumed(self, ada):
        ada.press("Edit")
        ada.press("3")
        ada.say("Three, mended")

        ada.press("Resume")

        assert ada.posted == ["One", "Two", "Three, mended", "Four"]
        assert [post.reply_to for post in ada.posts[1:]] == [post.id for post in ada.posts[:-1]]

    @pytest.mark.slow
    def test_an_old_confirmation_does_not_take_down_parts_posted_since(self, ada):
        (confirm,) = (button.data for button in ada.press("Take down").buttons if "take it down" in button.label)
        ada.press("Back")
        ada.press("Edit")
        ada.press("3")
        ada.say("Three, mended")
        ada.press("Resume")

        ada.chat.press_data(confirm)
        run_bot()

        assert len(ada.posted) == 4

    @pytest.mark.slow
    def test_it_can_be_taken_down_even_if_that_fails_halfway(self, sb, ada):
        sb.fail("x", "DELETE", "error_after", skip=1)
        ada.press("Take down")
        ada.press("Yes, take it down")
        assert "trouble" in ada.last.text and ada.told("Partly taken down")

        ada.press("Take down")
        ada.press("Yes, take it down")

        assert ada.posted == [] and ada.told("Taken down from X")
