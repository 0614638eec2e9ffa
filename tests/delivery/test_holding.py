"""Drafts that cannot go out as planned: each ends in a link, or in a reason and a button."""

import pytest

from tests.support.people import due_lines, key_lines, labels, run_bot

POST = "POST /2/tweets$"


def open_draft(person):
    person.say("/queue")
    return person.press(person.drafts.last().text[:20])


@pytest.mark.slow
def test_a_rate_limit_delays_a_draft_until_the_reset(sb, ada, wait):
    ada.schedule("Hello")
    sb.fail("x", POST, "rate_limit", seconds=600)
    run_bot()
    wait(seconds=590)
    ada.cycle()
    assert len(sb.calls("x", POST)) == 1 and len(ada.told("Delayed")) == 1

    wait(seconds=15)

    assert ada.posted == ["Hello"]


@pytest.mark.slow
def test_the_24_hour_limit_is_waited_out_and_then_the_user_is_asked(sb, ada, wait):
    sb.x.posts_per_day = 1
    ada.schedule("One")
    ada.schedule("Two")
    run_bot()
    wait(hours=12)
    assert len(sb.calls("x", POST)) == 2

    wait(hours=13)
    assert ada.posted == ["One"] and "Do you still want it?" in ada.last.text
    ada.press("Publish now")

    assert ada.posted == ["One", "Two"]


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["no_credits", "revoked"])
def test_dead_keys_hold_the_queue_with_one_message(ada, bob, wait, cause):
    for text in ("One", "Two", "Three"):
        ada.schedule(text)
    bob.schedule("Bob's")
    setattr(ada.x_keys, cause, True)
    for _ in range(3):
        wait(minutes=6)
    assert (len(ada.chat.messages), ada.posted, bob.posted) == (1, [], ["Bob's"])

    setattr(ada.x_keys, cause, False)
    wait(minutes=6)

    assert ada.posted == ["One", "Two", "Three"]


@pytest.mark.slow
def test_a_long_stop_is_still_one_message_and_its_drafts_ask_once_it_is_over(ada, wait):
    for text in ("One", "Two"):
        ada.schedule(text)
    ada.x_keys.no_credits = True
    for _ in range(3):
        wait(hours=1.5)
    assert len(ada.chat.messages) == 1

    ada.x_keys.no_credits = False
    wait(minutes=6)
    assert len(ada.told("Do you still want it?")) == 2

    ada.x_keys.no_credits = True
    ada.press("Publish now")
    assert len(ada.told("Nothing is lost")) == 2


def test_a_card_shown_for_one_x_account_does_not_publish_as_another(sb, ada):
    sb.x.post(ada.x, "Refused")
    ada.schedule("Refused")
    ada.say("Unscheduled")
    cards, other = ada.chat.messages, sb.x.add_user("ada_at_work")
    shown = {card.id: ada.chat.button("Publish", card)[1].data for card in cards}
    ada.run("add_user", stdin=key_lines(sb.x.issue_keys(other).as_env()))

    for message_id, data in shown.items():
        ada.chat.press_data(data, message_id)
        run_bot()

    assert sb.x.posts_by(other) == [] and ["@ada_at_work" in card.text for card in cards] == [True, True]


def test_a_users_drafts_wait_in_one_line_so_that_they_crowd_out_nobody(ada, bob):
    for number in range(5):
        ada.schedule(f"Draft {number}")
    bob.schedule("Bob's")

    assert [line.chat_id for line in due_lines()] == [ada.id, bob.id]


def test_a_refusal_returns_the_draft_in_plain_words_and_is_not_retried(sb, ada, wait):
    sb.x.post(ada.x, "Hello")
    ada.schedule("Hello")
    wait(seconds=10)
    wait(hours=1)

    assert "already posted this text" in ada.last.text and "Edit" in labels(ada.last)
    assert len(sb.calls("x", POST)) == 1


def test_recovery_after_a_long_stop_causes_no_burst(ada, wait):
    for hours in (1, 2, 4):
        ada.schedule(f"In {hours}", at=f"in {hours}h")

    wait(hours=5)

    assert ada.posted == ["In 4"] and len(ada.told("Do you still want it?")) == 2


def test_nothing_goes_out_before_its_time_or_while_paused(ada, wait):
    ada.schedule("Hello", at="in 1h")
    wait(minutes=59)
    ada.say("/pause")
    wait(minutes=30)
    ada.cycle()
    assert ada.posted == []

    ada.say("/resume")

    assert ada.posted == ["Hello"]


@pytest.mark.slow
@pytest.mark.parametrize("button", ["Delete", "Unschedule", "Reschedule"])
def test_a_draft_never_goes_out_at_a_time_it_no_longer_has(ada, wait, button):
    ada.schedule("Hello", at="in 1h")
    open_draft(ada)
    ada.press(button)
    if button == "Reschedule":
        ada.say("in 3h")

    wait(hours=2)
    assert ada.posted == []
    wait(hours=1, seconds=5)
    assert ada.posted == (["Hello"] if button == "Reschedule" else [])


@pytest.mark.slow
def test_text_changed_by_the_model_needs_approving_again(sb, ada, wait):
    ada.schedule("Hello", at="in 1h")
    ada.schedule("Goodbye", at="in 1h")
    sb.gemini.script({"text": "Farewell"}, {"text": "Hi"})
    for text in ("Goodbye", "Hello"):
        ada.say("/queue")
        for label in (text, "Rewrite", "Shorter"):
            ada.press(label)
    ada.press("Keep Wed")

    wait(minutes=61)

    assert ada.posted == ["Hi"]


def test_consent_was_for_one_x_account(sb, ada, wait):
    ada.schedule("Hello", at="in 1h")
    other = sb.x.add_user("ada_at_work")
    ada.run("add_user", stdin=key_lines(sb.x.issue_keys(other).as_env()))

    wait(minutes=61)

    assert ada.posted == sb.x.posts_by(other) == []
    assert "Publish it as @ada_at_work on X?" in ada.last.text


class TestQuotes:
    @pytest.fixture
    def source(self, sb):
        return sb.x.post(sb.x.add_user("nasa"), "We landed")

    def test_by_default_the_link_is_appended_as_previewed(self, ada, source, wait):
        ada.schedule("Well done", at="in 1h", options=["--quote", f"{source.url}?s=20"])
        assert f"Well done {source.url}\n" in open_draft(ada).text

        wait(minutes=61)

        assert ada.posted == [f"Well done {source.url}"]

    @pytest.mark.slow
    def test_a_native_quote_that_x_refuses_can_become_a_link(self, sb, ada, source):
        ada.say("/settings")
        ada.press("Quote natively")
        ada.schedule("Well done", options=["--quote", source.url])
        run_bot()
        assert "Use a link instead" in ada.last.text

        ada.press("Use a link")
        ada.press("Publish now")

        assert ada.posted == [f"Well done {source.url}"]

    def test_a_native_quote_goes_through_where_x_allows_it(self, sb, ada, source):
        sb.x.allows_quotes = True
        ada.tenant.change(native_quotes=True)
        ada.schedule("Well done", options=["--quote", source.url])

        run_bot()

        assert [(post.text, post.quote_of) for post in ada.posts] == [("Well done", source.id)]

    def test_rescheduling_answers_the_question_about_a_changed_source(self, sb, ada, source, wait):
        ada.schedule("Well done", at="in 1h", options=["--quote", source.url])
        sb.x.delete(source)
        wait(minutes=61)

        ada.press("Schedule")
        ada.say("in 1h")
        wait(minutes=61)

        assert len(ada.posted) == 1

    @pytest.mark.parametrize(("change", "words"), [("delete", "is gone"), ("edit", "was edited")])
    def test_a_changed_source_holds_the_draft(self, sb, ada, source, wait, change, words):
        ada.schedule("Well done", at="in 1h", options=["--quote", source.url])
        sb.x.delete(source) if change == "delete" else sb.x.edit(source, "We crashed")
        wait(minutes=61)
        assert ada.posted == [] and words in ada.last.text

        ada.press("Publish now")

        assert len(ada.posted) == 1
