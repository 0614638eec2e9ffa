"""Mentions are an inbox, for a team and for a person."""

import pytest

from tests.support.people import do, labels, run_bot


def get_mentioned(sb, tenant, by, *texts):
    do(by, ">/mentions", "Turn on")
    fan = sb.x.add_user("fan")
    for text in texts:
        sb.x.post(fan, f"@{tenant.x.handle} {text}")
    tenant.cycle()


@pytest.mark.slow
def test_colleagues_see_who_is_answering_and_are_warned_of_a_second_answer(sb, acme):
    get_mentioned(sb, acme, acme.olga, "Is it out yet?")
    told = acme.last
    acme.tenant.change(model_choice="none")
    acme.wren.press("Draft an answer", told)
    assert "Wren is answering" in told.text
    assert "Wren has just begun" in acme.abe.press("Draft an answer", told).text

    first = acme.wren.answer("Yes")
    assert "Wren has an answer to this too: “Yes”" in acme.abe.answer("Not yet").text
    assert "Abe has an answer to this too: “Not yet”" in first.text
    acme.abe.press("Delete")
    assert "Wren is answering" in acme.olga.say("/mentions").text

    acme.wren.press("Ask for review", first)
    acme.abe.press("Approve and publish")
    assert acme.posted[0].endswith("Yes") and "unanswered mention" not in acme.olga.say("/mentions").text
    assert "Wren has already answered this" in acme.abe.say("Not yet", told).text


@pytest.mark.slow
def test_a_person_has_the_list_too(sb, clock, ada, bob):
    get_mentioned(sb, ada, ada, "First?", "Second?", "Third?")
    listed = ada.say("/mentions")
    assert "3 unanswered mentions" in listed.text and "unanswered mention" not in bob.say("/mentions").text

    do(ada, "1 Dismiss", "Undo", "1 Dismiss")
    assert "Third?" not in listed.text
    ada.chat.say("Yes", reply_to=listed)
    run_bot()
    assert "First?" in ada.press("2. @fan").text
    ada.press("Publish")
    assert "1 unanswered mention" in ada.say("/mentions").text and "1 Draft an answer" in labels(ada.last)
