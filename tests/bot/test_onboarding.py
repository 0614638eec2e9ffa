import pytest
from django.db import connection

from tenants.connections import read_secrets
from tenants.keys.credentials import saved_key_names
from tenants.models import Tenant
from tests.support.people import Person, command, key_lines, labels, run_bot


def invite_code():
    return command("invite").strip().split("?start=")[1]


def everything_stored():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str([cursor.execute(f'SELECT * FROM "{table}"') and cursor.fetchall() for table in tables])


@pytest.fixture
def newcomer(sb, bob):
    """Someone who has just opened an invite link."""
    newcomer = Person(sb, 3003, "cy")
    newcomer.say(f"/start {invite_code()}")
    return newcomer


@pytest.fixture
def cy(newcomer):
    """The same, at the step that asks for X."""
    for _ in ("interests", "sources", "model"):
        newcomer.press("Skip")
    return newcomer


def test_a_typed_skip_skips(newcomer):
    assert "What should I watch?" in newcomer.say("Skip.").text
    newcomer.say("none")

    assert newcomer.tenant.interests == "" and newcomer.tenant.setup_left[0] == "model"


@pytest.mark.slow
def test_from_an_invite_to_a_digest_with_no_keys(sb, newcomer, bob):
    blog = sb.web.feed("/feed")
    blog.add("Yesterday's article")
    newcomer.say("Rockets")
    newcomer.say(blog.url)
    for label in ("Skip", "Skip", "Skip", "Three times a day", "Digest now"):
        newcomer.press(label)

    assert "Yesterday's article" in newcomer.digests[0].text and "6/10" in newcomer.digests[0].text
    assert "Open in X · free" in labels(newcomer.say("My first draft"))
    assert not sb.calls("x", "tweets") and bob.chat.messages == []


@pytest.mark.slow
def test_from_an_invite_to_a_published_post(sb, newcomer, bob):
    cy, blog = newcomer, sb.web.feed("/feed")
    sb.x.post(sb.x.add_user("nasa"), "We launch [score 8]")
    blog.add("Quite good [score 6]")
    for answer in ("Rockets & <robots>", f"@nasa @nobody {blog.url}", cy.gemini_key):
        cy.say(answer)
    cy.press("Sign in with X")
    _, page = cy.chat.button("Open X")
    cy.say(sb.x.authorize(page.url, cy.x))
    cy.press("Watch all 2 · $0.02")
    for answer in ("$20", "7", "Lisbon", "9am, 6pm"):
        cy.say(answer)
    assert cy.told("You are set up") and cy.told("Not found on X: nobody")
    cy.press("Digest now · $0.025")
    assert "We launch" in cy.digests[0].text and "Quite good" not in cy.digests[0].text

    cy.say("Hello from my phone")
    cy.press("Publish")

    user = cy.tenant
    assert (user.on_operator_app, user.timezone, user.budget) == (True, "Europe/Lisbon", 20)
    assert (user.interests, user.digest_times) == ("Rockets & <robots>", ["09:00", "18:00"])
    assert cy.posted == ["Hello from my phone"] and cy.posts[0].url in cy.last.text
    assert not cy.told("Checking…") and bob.chat.messages == []


def test_own_keys_can_be_given_up_for_signing_in_as_the_same_account(sb, ada):
    ada.chat.press_data("sign_in")
    run_bot()

    ada.say(sb.x.authorize(ada.chat.button("Open X")[1].url, ada.x))

    assert ada.tenant.on_operator_app and "X_API_KEY" not in read_secrets(ada.tenant.x_reader)


@pytest.mark.slow
def test_a_wrong_pin_can_be_corrected(sb, cy):
    cy.press("Sign in with X")
    assert "PIN is the number" in cy.say("what PIN?").text
    assert "did not accept that PIN" in cy.say("0000000").text

    cy.press("Start over")
    cy.say(sb.x.authorize(cy.chat.button("Open X")[1].url, cy.x))

    assert cy.tenant.x_reader.handle == "cy"


@pytest.mark.slow
@pytest.mark.parametrize("as_one_block", [True, False])
def test_own_keys_are_checked_deleted_and_never_stored_in_clear(cy, as_one_block):
    keys = cy.x_keys.as_env()
    for message in [key_lines(keys)] if as_one_block else keys.values():
        cy.say(message)
        assert not any(key in everything_stored() for key in keys.values())

    assert (cy.tenant.x_reader.handle, cy.tenant.on_operator_app) == ("cy", False)
    assert [message.text[:6] for message in cy.chat.own_messages] == ["/start"]
    assert "What may I spend" in cy.last.text


@pytest.mark.slow
def test_a_read_only_token_is_explained_and_can_be_replaced(sb, cy):
    assert "Read and write" in cy.say(key_lines(sb.x.issue_keys(cy.x, read_only=True).as_env())).text
    assert saved_key_names(cy.id) == set() and not cy.tenant.x_reader

    for key in cy.x_keys.as_env().values():
        cy.say(key)

    assert cy.tenant.x_reader.handle == "cy"


@pytest.mark.slow
def test_it_can_be_left_and_resumed(cy, clock):
    cy.say(key_lines(cy.x_keys.as_env()))
    cy.say("/cancel")
    assert "Publish · $0.015" in labels(cy.say("A draft in the meantime"))
    clock.advance(days=3)

    assert "What may I spend" in cy.say("/start").text
    for label in ("Keep $50", "Skip", "Skip"):
        cy.press(label)

    assert cy.told("You are set up")


def test_a_double_tap_on_skip_skips_one_step_and_a_labelled_key_goes_to_its_service(newcomer):
    cy = newcomer
    cy.press("Skip")
    cy.chat.press("Skip")
    cy.press("Skip")

    cy.say(f"API key: {cy.gemini_key}")

    assert saved_key_names(cy.id) == {"GEMINI_API_KEY"} and not cy.tenant.x_reader and "Connect X" in cy.last.text


def test_a_key_file_is_taken_as_keys_and_deleted(cy):
    cy.chat.send_document(key_lines(cy.keys).encode("utf-16"), "keys.env")

    run_bot()

    assert {*saved_key_names(cy.id), *read_secrets(cy.tenant.x_reader)} == set(cy.keys)
    assert len(cy.chat.own_messages) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "opening",
    [[], ["Hello", "Edit"], ["Hello", "Rewrite"], ["Hello", "Add image"], ["/settings", "Interests"], ["/video"]],
    ids=str,
)
def test_a_key_never_becomes_a_draft_or_reaches_gemini(sb, ada, opening):
    secrets = [ada.x_keys.access_token, sb.gemini.issue_key(), sb.telegram.token]
    for step, text in zip((ada.say, ada.press), opening, strict=False):
        step(text)

    ada.say(f"oops {secrets[0]} sorry")
    assert "deleted it" in ada.say("q8Zt_3LkV0mB-7xYw2RfN9cJd4HsP1aGe6UoK5iT-bXn0MvE_z").text
    ada.say(f"/video about {secrets[1]}")
    ada.chat.send_photo(b"picture", caption=f"my token {secrets[2]}")
    run_bot()

    kept = everything_stored() + str([message.text for message in ada.chat.transcript])
    assert not any(secret in kept for secret in secrets) and not sb.gemini.prompts


class TestJoining:
    def test_an_invite_works_once(self, sb):
        code = invite_code()
        for person in (Person(sb, 1, "first"), second := Person(sb, 2, "second")):
            person.say(f"/start {code}")

        assert list(Tenant.objects.values_list("pk", flat=True)) == [1]
        assert "private" in second.last.text

    def test_a_stranger_gets_one_polite_line(self, sb):
        stranger = Person(sb, 9, "stranger")
        for text in ("/start", "/start guess", "Hello?"):
            stranger.say(text)

        assert len(stranger.chat.messages) == 1 and not Tenant.objects.exists()

    def test_open_signup_needs_no_invite(self, sb, settings):
        settings.SIGNUP = "open"

        assert "What do you post about" in Person(sb, 9, "anyone").say("/start").text

    def test_a_disabled_user_can_do_nothing(self, ada):
        ada.tenant.change(is_active=False)

        assert "turned off" in ada.say(f"/start {invite_code()}").text
        ada.say("Hello")
        assert not ada.drafts

    def test_a_key_that_a_disabled_user_pastes_is_still_deleted(self, sb, ada):
        ada.tenant.change(is_active=False)

        for text in ("Hello", sb.gemini.issue_key()):
            ada.say(text)

        assert [message.text for message in ada.chat.own_messages] == ["Hello"]
