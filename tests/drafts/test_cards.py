"""A card in the chat says what is true now."""

import pytest

from tests.support.media_samples import jpeg, mp4
from tests.support.people import do, key_lines, labels, run_bot


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (["Reschedule", ">tomorrow 9am"], "Scheduled for Thu 11 Feb, 09:00"),
        (["Unschedule"], "Draft for"),
        (["Edit", ">Goodbye"], "Goodbye"),
        (["Delete"], "Deleted"),
        (["Publish now"], "Now live"),
        (["Publish now", "Take down", "Yes, take it down"], "Taken down"),
    ],
)
def test_an_earlier_card_follows_its_draft(ada, bob, clock, steps, words):
    earlier, bobs = (do(person, ">Hello", "Next slot") for person in (ada, bob))

    do(ada, ">/queue", "Hello", *steps)

    assert words in earlier.text and "Scheduled for Wed" in bobs.text


@pytest.mark.slow
def test_a_card_follows_what_happens_outside_the_chat(sb, ada, wait):
    scheduled = do(ada, ">Hello", "Next slot")
    wait(hours=3, minutes=1)
    assert "Now live" in scheduled.text and ada.told("Published") == [ada.last]

    card = ada.say("Another")
    ada.run("add_user", stdin=key_lines(sb.x.issue_keys(sb.x.add_user("ada_at_work")).as_env()))
    run_bot()
    assert "@ada_at_work" in card.text


@pytest.mark.slow
def test_a_card_never_comes_to_offer_a_picture_that_it_did_not_show(ada):
    earlier = ada.say("Hello")

    do(ada, ">/drafts", "Hello", "Edit", jpeg())

    assert labels(earlier) == ["See it now"] and "Publish" in labels(ada.press("See it now", earlier))[0]


def test_a_message_that_became_something_else_is_left_alone(ada):
    card = ada.say("Hello")
    ada.chat.press_data("list:queue:1", card.id)

    do(ada, ">/drafts", "Hello", "Delete")

    assert "Nothing is scheduled" in card.text


@pytest.mark.slow
def test_a_finished_render_updates_its_card(sb, ada):
    card = do(ada, ">/video Hello", "Pay and render")
    sb.heygen.finish(sb.heygen.renders[0], mp4())

    ada.cycle()

    assert "is ready" in card.text and labels(card) == ["Open its draft"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        (">Hello", "Publish"),
        (">Hello", "Next slot"),
        (">Hello", "Delete"),
        (">Hello", "Edit", ">Bye", "Undo"),
        (">Hello", "Publish", "Take down", "Yes, take it down"),
        (">/video Hello", "Pay and render"),
        (">/video Hello", "Discard"),
    ],
)
def test_a_second_tap_says_that_the_first_worked(ada, steps):
    do(ada, *steps[:-1])
    card, button = ada.chat.button(steps[-1])

    for _ in range(2):
        ada.chat.press_data(button.data, card.id)
        run_bot()

    assert "worked the first time" in card.text and not ada.told("Try again") and not ada.told("did nothing")


@pytest.mark.slow
def test_a_take_down_that_removed_nothing_leaves_the_post_published(sb, ada):
    do(ada, ">Hello", "Publish", "Take down")
    sb.fail("x", "DELETE", "error")

    ada.press("Yes, take it down")

    assert (ada.posted, ada.drafts.get().status) == (["Hello"], "published") and not ada.told("aken down")
