import logging

import pytest

from tests.bot.test_onboarding import everything_stored
from tests.ranking.test_scoring import scores
from tests.support.people import Person, command, labels


def give_server(sb, person):
    person.say("/settings")
    person.press("Model")
    person.press("My own server")
    person.say(f"{sb.openai.base_url}/")
    person.say(sb.openai.model)


def scorer(sb, person):
    """Which service scores their next post."""
    before = len(sb.gemini.prompts)
    sb.x.post(person.watch("nasa"), f"News {len(sb.requests)} [score 8]")
    person.cycle()
    assert scores(person)[-1] == 8
    return "gemini" if sb.gemini.prompts[before:] else "openai"


@pytest.fixture
def shared(sb, settings):
    settings.SHARED_MODEL_URL, settings.SHARED_MODEL_NAME = sb.openai.base_url, sb.openai.model
    settings.SHARED_MODEL_KEY, settings.ALLOW_PRIVATE_HOSTS = sb.openai.issue_key(), []


@pytest.mark.slow
def test_an_own_server_is_tried_and_its_key_is_deleted_sealed_and_rotated(sb, ada, bob, caplog, settings):
    key = sb.openai.issue_key()
    with caplog.at_level(logging.DEBUG):
        give_server(sb, ada)
        assert "does not accept the key" in ada.say("hunter2").text and ada.tenant.model_choice == "gemini"
        assert "text only" in ada.say(f"OPENAI_API_KEY={key}").text
    settings.ENCRYPTION_KEYS = ["a newer key, long enough to pass the check", *settings.ENCRYPTION_KEYS]
    command("rotate_keys")
    settings.ENCRYPTION_KEYS = settings.ENCRYPTION_KEYS[:1]

    assert (scorer(sb, ada), scorer(sb, bob)) == ("openai", "gemini")
    visible = everything_stored() + caplog.text + str([*ada.chat.messages, *ada.chat.own_messages])
    assert key not in visible and "hunter2" not in visible


@pytest.mark.slow
def test_switching_back_and_forth_needs_nothing_typed_again(sb, ada):
    sb.openai.flavour = "ollama"
    give_server(sb, ada)
    ada.press("It needs no key")

    for label, service in (("Use Gemini", "gemini"), ("No model", None), ("Use sandbox-small", "openai")):
        ada.say("/settings")
        ada.press("Model")
        ada.press(label)
        assert scorer(sb, ada) == service if service else "built-in ranking" in ada.last.text

    ada.say(sb.gemini.issue_key())
    assert scorer(sb, ada) == "gemini"


@pytest.mark.slow
def test_stopping_halfway_changes_nothing(sb, ada):
    give_server(sb, ada)
    ada.say("/cancel")

    assert scorer(sb, ada) == "gemini" and not sb.calls("openai")


@pytest.mark.slow
def test_a_key_goes_only_to_its_own_service(sb, ada):
    key = sb.openai.issue_key()
    sb.requests.clear()
    assert "deleted it" in ada.say(f"oops {key}").text
    ada.say("/settings")
    ada.press("Model")
    assert "deleted it" in ada.say(key).text
    ada.press("My own server")
    assert "deleted it" in ada.say("https://me:hunter2@example.com/v1").text
    assert not sb.calls("gemini") and not ada.drafts
    ada.say("/cancel")
    ada.say("Our risk-assessment-for-2027-Planning uses sk-learn-compatible-estimators")
    assert ada.drafts

    give_server(sb, ada)

    assert "Gemini is connected" in ada.say(sb.gemini.issue_key()).text and not sb.calls("openai")
    assert "hunter2" not in str(ada.chat.own_messages)


@pytest.mark.slow
def test_the_shared_model_is_a_choice_and_its_private_address_is_not_for_typing(sb, ada, bob, shared, settings):
    sb.gemini.revoke(bob.gemini_key)
    sb.x.post(bob.watch("esa"), "News")
    bob.cycle()
    give_server(sb, bob)
    assert "not a public address" in bob.press("It needs no key").text and not sb.calls("openai")

    ada.say("/settings")
    ada.press("Model")
    ada.press("Shared model")
    assert scorer(sb, ada) == "openai"

    sb.x.post(sb.x.user("nasa"), "More news")
    with sb.offline("openai"):
        assert ada.cycle()["score"]["error"] == "The shared model could not be reached."
    settings.SHARED_MODEL_URL = ""
    ada.cycle()
    assert not sb.gemini.prompts


def test_onboarding_offers_the_same_choices(sb, shared):
    cy = Person(sb, 3003, "cy")
    cy.run("add_user")
    cy.tenant.change(setup_left=["model", "zone"])

    assert labels(cy.say("/start")) == ["My own server", "Shared model", "Skip for now"]
    cy.press("Shared model")

    assert cy.tenant.setup_left == ["zone"] and "Where are you?" in cy.last.text
