"""A time that could be morning or afternoon is asked about."""

from datetime import time

import pytest

from tests.support.people import labels


@pytest.fixture
def scheduling(ada, clock):
    """It is 15:02 on Wednesday in New York."""
    ada.tenant.change(timezone="America/New_York")
    clock.advance(hours=10, minutes=2)
    ada.say("Hello")
    ada.press("Schedule")


def due(person):
    at = person.drafts.get().scheduled_at
    return at and f"{at.astimezone(person.tenant.zone):%a %H:%M}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "label", "at"),
    [
        ("3:15", "afternoon", "Wed 15:15"),
        ("tomorrow 3:30", "morning", "Thu 03:30"),
        ("today at 3:15", "afternoon", "Wed 15:15"),
        ("tomorrow 9", "evening", "Thu 21:00"),
    ],
)
def test_a_post_waits_for_the_answer(ada, scheduling, typed, label, at):
    ada.say(typed)
    assert due(ada) is None

    ada.press(label)

    assert due(ada) == at


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "at"),
    [
        (["3:15", "pm"], "Wed 15:15"),
        (["03:15"], "Thu 03:15"),
        (["2027-02-11 3:15"], "Thu 03:15"),
        (["tonight at 9:30"], "Wed 21:30"),
        (["11 feb 9am PST"], "Thu 12:00"),
        (["tomorrow at 9 o’clock in the morning"], "Thu 09:00"),
        (["this evening at 7:30"], "Wed 19:30"),
        (["friday afternoon 3"], "Fri 15:00"),
        (["in 2 hours"], "Wed 17:02"),
    ],
)
def test_words_that_settle_it_need_no_button(ada, scheduling, typed, at):
    for text in typed:
        ada.say(text)

    assert due(ada) == at


def test_quiet_hours(ada, bob):
    ada.chat.press_data("set:quiet")
    question = ada.say("10-7")
    assert labels(question) == ["10am-7pm", "10pm-7am"]
    bob.chat.press_data(question.buttons[0].data)

    ada.press("10pm-7am")

    assert (ada.tenant.quiet_from, ada.tenant.quiet_until, bob.tenant.quiet_from) == (time(22), time(7), None)


def test_each_doubtful_slot_is_asked_about(ada):
    ada.chat.press_data("set:slots")
    ada.say("mon 9, 12:30, 5:30")
    ada.press("9am")
    ada.say("afternoon")

    assert ada.tenant.slots == [[0, 9, 0], [0, 12, 30], [0, 17, 30]]
