"""Replies such as "save 3"."""

import pytest

from tests.support.people import labels, run_bot
from twitter.digests.saving import saved_items
from twitter.models import Feedback


@pytest.fixture
def digest(sb, ada, nasa):
    for name in ("One", "Two", "Three"):
        sb.x.post(nasa, f"{name} [score 8]")
    ada.cycle()
    return ada.last


def saved(person):
    return sorted(item.text.split()[0] for item in saved_items(person.id))


def reply(person, message, text):
    person.chat.say(text, reply_to=message)
    run_bot()
    return person.last


@pytest.mark.slow
def test_words_with_a_number_act_on_that_item_of_the_latest_list(ada, bob, digest):
    for text in ("Save 3", "save #1, 2 and 3.", "unsave 2", "2 👎"):
        ada.say(text)

    assert saved(ada) == ["One", "Three"] and Feedback.objects.for_chat(ada.id).get(liked=False).excerpt[:3] == "Two"
    assert "There is no item 4: that list has 3" in ada.say("save 2 4").text and saved(ada) == ["One", "Three"]
    assert "It scored 8" in ada.say("why 1").text and "can’t tell which list" in bob.say("save 1").text
    assert ada.say("2").text.startswith("Two") and not ada.drafts and not bob.drafts
    assert "Draft" in ada.say("2027").text


@pytest.mark.slow
def test_a_reply_means_the_list_as_it_was_shown(sb, ada, nasa, digest):
    sb.x.post(nasa, "Four [score 8]")
    ada.cycle()
    reply(ada, ada.last, "save")
    reply(ada, digest, "save 1 2")
    shown = ada.say("/saved")

    reply(ada, shown, "unsave 1")
    reply(ada, shown, "unsave 2")

    assert saved(ada) == ["Four"] and "👍" in labels(reply(ada, digest, "3")) and not ada.drafts


def test_any_other_reply_to_a_digest_is_kept_and_becomes_a_draft_only_if_asked(ada, digest):
    assert "such as “save 1”" in reply(ada, digest, "keep the third one").text and not ada.drafts

    ada.press("Make a draft")
    ada.say("Save 3 hours a week with this")

    assert [draft.text for draft in ada.drafts] == ["keep the third one", "Save 3 hours a week with this"]


@pytest.mark.slow
def test_an_open_question_stays_open(ada, digest):
    ada.say("First try")
    ada.press("Edit")
    ada.say("save 1")

    ada.say("Second try")

    assert ada.drafts.get().text == "Second try" and saved(ada) == ["One"]
