"""An answer to a question that is still on screen never becomes a draft."""

import pytest

from contentbot.bot.models import Conversation, UserMessage
from contentbot.cron.housekeeping import tidy
from tests.support.people import Person, do, labels, run_bot


@pytest.fixture
def cy(sb, bob, settings, clock):
    settings.SIGNUP = "open"
    cy = Person(sb, 3003, "cy")
    cy.say("/start")
    return cy


@pytest.mark.parametrize("command", ["/help", "/status", "/nonsense"])
def test_setup_outlasts_a_command_and_a_night(cy, clock, command):
    cy.say(command)
    clock.advance(hours=20)
    tidy()

    assert "What should I watch" in cy.say("Rockets").text
    assert cy.tenant.interests == "Rockets" and not cy.drafts


@pytest.mark.slow
def test_correcting_the_zone_returns_to_setup(cy):
    for _ in range(4):
        cy.press("Skip")
    cy.say("Lisbon")
    cy.press("not right")

    assert "How often" in cy.say("Tokyo").text
    cy.say("9am")

    assert (cy.tenant.timezone, cy.tenant.setup_left) == ("Asia/Tokyo", []) and not cy.drafts


def test_setup_is_remembered_behind_another_question(cy):
    cy.say("/why")
    cy.say("https://x.com/nasa/status/123")

    assert "your interests" in cy.say("Rockets").text
    cy.press("My answer")

    assert cy.tenant.interests == "Rockets" and not cy.drafts


def test_help_is_no_change_of_subject(ada, clock):
    ada.say("Hello")
    ada.press("Schedule")
    ada.say("/help")

    assert "Scheduled for Thu 11 Feb" in ada.say("tomorrow 9am").text


@pytest.mark.slow
@pytest.mark.parametrize("meanwhile", ["command", "button", "old button", "a day"])
@pytest.mark.parametrize(("label", "texts"), [("My answer", ["Second"]), ("A new draft", ["First", "Second"])])
def test_after_other_business_the_user_is_asked(ada, clock, meanwhile, label, texts):
    ada.say("/help")
    ada.say("First")
    ada.press("Edit")
    if meanwhile == "a day":
        clock.advance(days=1)
    elif meanwhile == "command":
        ada.say("/queue")
    else:
        ada.chat.press_data("go:status" if meanwhile == "button" else "open:999", ada.chat.messages[0].id)

    assert labels(ada.say("Second")) == ["My answer", "A new draft"] and ada.drafts.get().text == "First"
    ada.press(label)

    assert [draft.text for draft in ada.drafts] == texts


@pytest.mark.slow
def test_back_and_cancel_end_a_question(ada):
    for leave in (lambda: ada.press("Back"), lambda: ada.say("/cancel")):
        ada.say("First")
        ada.press("Edit")
        leave()

        assert "Delete" in labels(ada.say("Second"))
    assert len(ada.drafts) == 4


def test_a_voice_note_is_not_taken_for_a_draft_in_mid_question(sb, cy):
    cy.chat.send_voice(b"OggS")
    run_bot()

    assert "only in writing" in cy.last.text and not cy.drafts


@pytest.mark.slow
@pytest.mark.parametrize(("hours", "is_kept"), [(5, True), (7, False)])
def test_part_of_a_set_of_keys_is_kept_for_six_hours(sb, bob, clock, hours, is_kept):
    ada = Person(sb, 1001, "ada")
    ada.run("add_user", stdin=f"GEMINI_API_KEY={ada.gemini_key}")
    first, *rest = ada.x_keys.as_env().items()
    ada.say("=".join(first))
    do(ada, ">/queue", ">Where is the next one?", "My answer", ">/queue")
    clock.advance(hours=hours)

    tidy()

    assert (first[1] in str(Conversation.unscoped.get().unseal())) == is_kept
    assert not any(first[1] in str(message.unseal()) for message in UserMessage.unscoped.all())
    for _, value in rest:
        ada.say(value)
    assert bool(ada.tenant.x_reader) == is_kept and not ada.drafts
    assert is_kept or "I deleted it" in ada.last.text
