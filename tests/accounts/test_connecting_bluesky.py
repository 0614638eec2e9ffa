import pytest

from tenants.models import Connection, Credential
from tests.support.people import do


@pytest.fixture
def sky(sb, bob):
    yield sb.bluesky.add_user("ada.test")
    assert bob.chat.messages == []


def ask_for_password(person, handle):
    return do(person, ">/settings", "Where you post", "Bluesky", f">{handle}")


def is_shown(person, secret):
    return any(secret in message.text for message in person.chat.transcript)


@pytest.mark.slow
def test_by_handle_and_app_password(sb, ada, sky):
    password = sb.bluesky.issue_app_password(sky)
    assert "whole Bluesky handle" in ask_for_password(ada, "ada").text
    assert "app password for @ada.test" in ada.say("https://bsky.app/profile/Ada.test").text
    assert "does not accept" in ada.say("aaaa-bbbb-cccc-dddd").text

    assert "Bluesky is connected as @ada.test" in ada.say(password).text

    assert Connection.objects.for_chat(ada.id).get(network="bluesky").remote_id == sky.did
    assert not is_shown(ada, password) and password not in str(list(Credential.objects.for_chat(ada.id).values()))


@pytest.mark.parametrize("password", ["Hunter2!", "correct horse battery staple"])
def test_the_main_password_is_deleted_and_sent_nowhere(sb, ada, sky, password):
    sky.password = password
    ask_for_password(ada, "@ada.test")
    assert "never take your main password" in ada.say(sky.password).text
    assert not is_shown(ada, sky.password) and sb.calls("bluesky") == []


@pytest.mark.slow
def test_a_mistyped_handle_can_be_put_right(sb, ada, sky):
    password = sb.bluesky.issue_app_password(sky)
    ask_for_password(ada, "adda.test")
    assert "There is no @adda.test" in ada.say(password).text
    assert "is connected" in do(ada, "Another handle", ">ada.test", f">{password}").text


def test_an_app_password_goes_to_no_other_service_and_makes_no_draft(sb, ada, sky):
    password = "qzak-ympa-xwed-hrtn"
    assert "deleted it" in ada.say(password).text
    sb.requests.clear()
    assert "deleted it" in do(ada, ">/settings", "HeyGen", f">{password}").text
    assert not is_shown(ada, password) and not ada.drafts.exists() and sb.calls("heygen") == []
