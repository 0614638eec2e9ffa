import logging

import pytest
from django.apps import apps
from django.core.management import CommandError

from tenants.connections import save_secrets
from tenants.context import X_TOKEN_KEYS
from tenants.models import Credential, Tenant
from tests.support.people import Person, handle_updates, key_lines, run_bot


def everything_stored():
    return str([list(model._default_manager.values()) for model in apps.get_models()])


@pytest.fixture
def cy(sb):
    return Person(sb, 3003, "cy")


def test_add_user_checks_the_keys_and_records_the_x_account(cy):
    lines = "\ufeff# mine\r\n" + "".join(f'export {name} = "{value}"\r\n' for name, value in cy.keys.items())

    assert "@cy" in cy.run("add_user", "--timezone", "europe/lisbon", stdin=lines)
    assert (cy.tenant.x_reader.x_user_id, cy.tenant.timezone) == (cy.x.id, "Europe/Lisbon")


def test_the_heygen_key_may_be_left_blank(cy):
    cy.run("add_user", stdin=key_lines({**cy.keys, "HEYGEN_API_KEY": ""}))

    assert Credential.objects.for_chat(cy.id).count() == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [("X_API_SECRET", "X does not accept"), ("GEMINI_API_KEY", "Gemini key"), ("HEYGEN_API_KEY", "HeyGen does not")],
)
def test_one_wrong_key_saves_nothing(cy, name, cause):
    with pytest.raises(CommandError, match=cause):
        cy.run("add_user", stdin=key_lines({**cy.keys, name: "wrong" * 8}))

    assert not Tenant.objects.exists()


def test_a_read_only_token_is_explained(sb, cy):
    with pytest.raises(CommandError, match="Read and write"):
        cy.run("add_user", stdin=key_lines(sb.x.issue_keys(cy.x, read_only=True).as_env()))


def test_missing_x_keys_are_named(cy):
    with pytest.raises(CommandError, match="Missing: X_API_SECRET, X_ACCESS_TOKEN, X_ACCESS_SECRET"):
        cy.run("add_user", stdin=f"X_API_KEY={cy.x_keys.api_key}")


def test_updating_one_key_keeps_the_rest(sb, ada):
    new_key = sb.gemini.issue_key()
    ada.run("add_user", stdin=f"GEMINI_API_KEY={new_key}")
    sb.x.post(ada.watch("nasa"), "News [score 8]")

    ada.cycle()

    assert ada.digests
    assert {prompt.key for prompt in sb.gemini.prompts} == {new_key}


def test_a_key_copied_to_another_users_row_does_not_open(sb, ada, bob):
    for stolen in Credential.objects.for_chat(ada.id):
        Credential.objects.for_chat(bob.id).filter(name__startswith=stolen.name[:6]).update(sealed=stolen.sealed)
    bob.schedule("As Ada")

    assert "belongs to another user" in bob.cycle()["publish_drafts"]["error"]
    assert ada.posted == []


def test_signing_in_never_falls_back_on_the_operators_app(sb, ada):
    save_secrets(ada.tenant.x_reader, {name: ada.keys[name] for name in X_TOKEN_KEYS})
    ada.schedule("Hello")

    assert "not connected" in ada.cycle()["publish_drafts"]["error"]


@pytest.mark.slow
def test_no_key_reaches_the_database_the_logs_or_any_error_text(sb, ada, caplog, settings):
    secrets = [*ada.keys.values(), settings.TELEGRAM_BOT_TOKEN]
    seen = []
    with caplog.at_level(logging.DEBUG):
        ada.chat.say(key_lines(ada.keys))
        handle_updates()
        seen.append(everything_stored())
        run_bot()
        sb.x.post(ada.watch("nasa"), "News")
        ada.schedule("Hello")
        sb.gemini.suspend(ada.gemini_key)
        sb.fail("telegram", "sendMessage", "drop")
        seen.append(ada.cycle())
        ada.x_keys.revoked = True
        with sb.offline("telegram"):
            seen.append(ada.cycle())

    visible = f"{seen}{everything_stored()}{caplog.text}{ada.chat.transcript}"
    assert "has been suspended" in visible
    assert [secret for secret in secrets if secret in visible] == []
