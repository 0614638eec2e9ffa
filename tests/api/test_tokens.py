"""Making and revoking tokens, and what the operator's tools do with them."""

import json
import re
import subprocess
import sys
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core.management import CommandError

from contentbot.api.models import ApiJob, ApiToken, IdempotencyKey, WebhookDelivery
from contentbot.cron import housekeeping
from tests.admin.browsing import Operator
from tests.support.people import command, do, run_bot
from tests.support.programs import Program, post, refusal

SECRET = re.compile(r"cbt_\w+")


def everything_stored():
    return str([list(model._base_manager.values()) for model in apps.get_models()])


def with_secret(program, text):
    program.headers = {"Authorization": f"Bearer {SECRET.search(text)[0]}"}
    return program


@pytest.mark.slow
def test_a_token_from_the_chat_is_shown_once_stored_hashed_and_revoked(clock, ada, bob, script):
    shown = do(ada, ">/token", "New token", ">My <laptop>").text
    laptop = with_secret(script, shown)

    assert laptop.get("/me")["token"] == {"label": "My <laptop>", "can_schedule": False}
    assert SECRET.search(shown)[0] not in everything_stored()
    assert "My <laptop> · proposes\nLast used Wed 10 Feb, 10:00" in ada.press("Hide it").text and not ada.told("cbt_")
    bob.chat.press_data(ada.chat.button("Revoke My")[1].data)
    run_bot()
    assert laptop.get("/me") and "laptop" not in bob.say("/token").text
    ada.press("Revoke My")
    assert refusal(laptop.send("GET", "/me")) == (401, "unauthorized")


def test_tokens_with_one_name_can_be_told_apart(ada, script):
    replacement = Program(ada)

    assert "2. CI · proposes" in ada.say("/token").text
    ada.press("Revoke 1. CI")

    assert script.send("GET", "/me").status_code == 401 and replacement.get("/me")


def test_the_command_prints_only_the_token_and_lists_and_revokes(ada, bob, trusted):
    assert re.fullmatch(r"cbt_[0-9a-f]{48}\n", bob.run("api_token"))
    token_id, *columns = ada.run("api_token", "--list").strip().split("\t")
    assert columns == ["Trusted", "may schedule", "working", "never used"]

    for args in ([bob.id, "--revoke", token_id], [3003], [ada.id, "--label", "x" * 41], [ada.id, "--label", " "]):
        with pytest.raises(CommandError):
            command("api_token", *args)
    assert trusted.get("/me")
    ada.run("api_token", "--revoke", token_id)
    assert trusted.send("GET", "/me").status_code == 401


@pytest.mark.slow
def test_the_admin_makes_and_revokes_one_and_the_user_is_told(ada, script, admin_user):
    operator, form = Operator(admin_user), "/admin/api/apitoken/add/"
    assert "can_schedule" in operator.read(form)
    assert "a name" in operator.post(form, {"chat": ada.id, "label": script.secret[:40]}).text
    made = with_secret(script, operator.post(form, {"chat": ada.id, "label": "Ops", "can_schedule": "on"}).text)
    made.propose("Later", publish_at="next-slot")
    token = ApiToken.unscoped.get(label="Ops")

    assert "cbt_" not in operator.page(token) and "Revoked" in operator.act("revoke", token)
    run_bot()
    assert made.send("GET", "/me").status_code == 401
    assert ada.told("operator made the token “Ops”") and ada.told("1 post that it sent or changed is still scheduled")


@pytest.mark.parametrize("steps", [(), (">/settings", "Model")])
def test_a_pasted_token_is_deleted_and_goes_nowhere(sb, ada, script, steps):
    do(ada, *steps) if steps else None

    assert "I deleted it" in ada.say(script.secret).text

    assert sb.calls("telegram", "deleteMessage") and not ada.drafts.exists()
    assert not [call for call in sb.requests if call.service != "telegram" and script.secret in str(call.headers)]
    assert script.secret not in everything_stored()


@pytest.mark.slow
def test_a_restore_brings_no_token_back_to_life_unasked(ada, script, trusted, tmp_path):
    draft = script.ask("POST", "/drafts", post("Kept"), key="k")
    job = script.upload(draft).json()
    command("backup", tmp_path / "backup.zip")
    do(ada, ">/token", "Revoke Trusted")

    assert "Turned off 2 API tokens" in command("restore", tmp_path / "backup.zip", "--replace")
    run_bot()

    assert "restored from a backup" in trusted.send("GET", "/me").text and script.send("GET", "/me").status_code == 401
    ada.press("Turn on CI", ada.told("I turned your API tokens off")[0])
    assert (
        script.ask("POST", "/drafts", post("Kept"), key="k") == draft and trusted.send("GET", "/me").status_code == 401
    )
    assert script.get(f"/jobs/{job['id']}")["status"] == "failed"
    with ZipFile(tmp_path / "backup.zip") as archive:
        assert not any(script.secret.encode() in archive.read(name) for name in archive.namelist())


@pytest.mark.slow
def test_rotation_export_purging_and_forgetting_cover_the_api(clock, settings, sb, ada, bob, trusted, receiver):
    hook = {"url": receiver.url, "events": ["published"]}
    secret = trusted.ask("POST", "/webhooks", hook, key="k")["secret"]
    assert secret not in everything_stored() and "key=private" not in everything_stored()
    settings.ENCRYPTION_KEYS = ["n" * 64, *settings.ENCRYPTION_KEYS]
    command("rotate_keys")
    settings.ENCRYPTION_KEYS = ["n" * 64]
    trusted.upload(trusted.propose("With a picture"))
    trusted.propose("Hello", publish_at="now")
    run_bot()
    assert trusted.ask("POST", "/webhooks", hook, key="k")["secret"] == secret and len(receiver.events(secret)) == 1

    exported = json.loads(ada.say("/export").media.data)["api"]
    assert [token["label"] for token in exported["tokens"]] == ["Trusted"] and len(exported["proposals"]) == 2
    assert exported["webhooks"] == [{"token__label": "Trusted", "host": "127.0.0.1", "events": ["published"]}]

    ada.run("api_token", "--label", "Old")
    ada.run("api_token", "--revoke", ApiToken.unscoped.get(label="Old").pk)
    clock.advance(days=settings.RETENTION_DAYS + 1)
    housekeeping.tidy()
    assert [model.unscoped.count() for model in (ApiJob, IdempotencyKey, WebhookDelivery, ApiToken)] == [0, 0, 0, 1]

    bobs = Program(bob)
    do(ada, ">/forget", "Erase everything")
    assert sum(model.unscoped.filter(chat_id=ada.id).count() for model in apps.get_app_config("api").get_models()) == 0
    assert trusted.send("GET", "/me").status_code == 401 and bobs.get("/me")


@pytest.mark.slow
def test_a_command_loads_neither_library(process_env):
    check = (
        "import sys, django; django.setup(); django.core.management.call_command('check'); "
        "print([name for name in ('ninja', 'mcp', 'contentbot.api.outputs') if name in sys.modules])"
    )
    result = subprocess.run([sys.executable, "-c", check], env=process_env, capture_output=True, text=True)
    assert result.stdout.splitlines()[-1] == "[]", result.stderr
