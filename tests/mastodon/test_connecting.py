import pytest
from django.core.management import CommandError

from contentbot.sandbox.mastodon import instance
from tenants.connections import Accounts
from tests.support.people import do, run_bot


def connected(person):
    return [str(connection) for connection in Accounts(person.tenant).connected]


def begin(person, address):
    """Returns the link to approve."""
    person.chat.press_data("connections")
    run_bot()
    person.press("Mastodon")
    return next(button.url for button in person.say(address).buttons if button.url)


def is_anywhere_in_chat(person, secret):
    return any(secret in message.text for message in person.chat.transcript)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["address", "url"])
def test_a_pasted_code_connects_and_is_deleted(sb, cy, form):
    code = sb.mastodon.authorize(cy.account, begin(cy, getattr(cy.account, form)))

    assert f"connected as {cy.account.address}" in cy.say(f"Code: {code}").text
    assert not is_anywhere_in_chat(cy, code) and not cy.drafts
    do(cy, ">Hello", "Publish")
    assert [post.text for post in cy.toots] == ["Hello"]


@pytest.mark.slow
def test_a_code_works_only_in_time_and_in_the_chat_that_asked(sb, cy, clock):
    dee = type(cy).joined(sb, 4004, "dee")
    link, _ = begin(cy, cy.account.address), begin(dee, cy.account.address)
    code = sb.mastodon.authorize(cy.account, link)

    assert "did not accept that code" in dee.say(code).text
    clock.advance(minutes=11)
    assert "did not accept that code" in cy.say(code).text
    cy.say(sb.mastodon.authorize(cy.account, link))

    assert (connected(cy), connected(dee)) == ([f"{cy.account.address} on Mastodon"], [])


def test_another_services_key_never_goes_to_the_server(sb, cy):
    begin(cy, cy.account.address)
    sb.requests.clear()

    cy.say(cy.gemini_key)

    assert not sb.calls("mastodon", "/oauth/token") and not is_anywhere_in_chat(cy, cy.gemini_key)


def test_a_wrong_answer_is_named_and_can_be_mended(sb, cy):
    cy.chat.press_data("mastodon")
    token = sb.mastodon.issue_token(cy.account)

    assert "whole handle" in cy.say("@cy").text
    assert "deleted it" in cy.say(token).text and not is_anywhere_in_chat(cy, token)
    assert "does not answer as a Mastodon server" in cy.say(sb.web.url).text
    assert "paste the code" in cy.say(cy.account.address).text


@pytest.mark.parametrize(("version", "apps"), [("4.5.0", 1), ("4.0.0 (not true; really snac/2.75)", 2)])
def test_users_share_an_app_only_where_a_code_is_bound_to_its_sign_in(sb, cy, version, apps):
    sb.mastodon.version = version
    begin(type(cy).joined(sb, 4004, "dee"), cy.account.address)

    cy.say(sb.mastodon.authorize(cy.account, begin(cy, cy.account.address)))

    assert connected(cy) and len(sb.mastodon.apps) == apps


def test_an_app_that_the_server_has_dropped_is_registered_again(sb, cy):
    begin(cy, cy.account.address)
    sb.mastodon.apps.clear()

    cy.say(sb.mastodon.authorize(cy.account, begin(cy, cy.account.address)))

    assert connected(cy)


def test_a_handle_too_long_to_store_is_refused(sb, cy, monkeypatch):
    monkeypatch.setattr(instance, "_domain", lambda world: "d" * 250)
    cy.account = sb.mastodon.add_user("n" * 60)

    with pytest.raises(CommandError, match="311 characters"):
        cy.connect()

    assert connected(cy) == []
