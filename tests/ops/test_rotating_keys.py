from unittest import mock

import pytest
from django.core.management import CommandError

from contentbot.bot.inbox.receiving import Poller
from contentbot.bot.models import Conversation, Update, UserMessage
from contentbot.jobs.models import Job
from tenants.context import open_context
from tenants.keys import encryption
from tenants.models import Credential
from tests.support.installs import contentbot
from tests.support.people import command, handle_updates, key_lines, run_bot

NEW_KEY = "n" * 64


def encrypted():
    tables = (Credential.unscoped, Conversation.unscoped, Job.unscoped, UserMessage.unscoped, Update.objects)
    return [list(table.exclude(sealed="").order_by("pk").values_list("sealed", flat=True)) for table in tables]


def assert_both_can_publish(ada, bob):
    for person in (ada, bob):
        person.schedule(f"Hello from {person.id}")
        person.cycle()
        assert person.posted == [f"Hello from {person.id}"]


@pytest.fixture
def busy(sb, ada, bob):
    """With a row in every table that is encrypted."""
    sb.x.add_user("nasa")
    ada.chat.say("/watch @nasa")
    bob.chat.say("/watch")
    handle_updates()
    bob.chat.say("@nasa")
    Poller().poll(seconds=0)
    assert all(encrypted())


def test_after_a_rotation_the_old_key_is_not_needed(busy, ada, bob, settings):
    settings.ENCRYPTION_KEYS = [NEW_KEY, *settings.ENCRYPTION_KEYS]
    assert "Re-encrypted 11 rows" in command("rotate_keys")
    assert "Re-encrypted 0 rows" in command("rotate_keys")

    settings.ENCRYPTION_KEYS = [NEW_KEY]
    assert {message.unseal()["text"] for message in UserMessage.unscoped.all()} == {"/watch @nasa", "/watch"}
    run_bot()

    assert "@nasa" in ada.last.text
    assert "@nasa" in bob.last.text
    assert_both_can_publish(ada, bob)


@pytest.mark.slow
def test_a_running_process_follows_a_rotation_of_the_generated_file(ada, bob, settings, process_env, tmp_path):
    file = settings.ENCRYPTION_KEYS_FILE = tmp_path / "encryption_keys"
    file.write_text(settings.ENCRYPTION_KEYS[0])

    with open_context(ada.id) as job_in_flight:
        result = contentbot("rotate_keys", env={**process_env, "ENCRYPTION_KEYS": ""})
        assert job_in_flight.x.me().handle == "ada"

    assert "Re-encrypted 6 rows" in result.stdout, result.stderr
    new_key, old_key = file.read_text().strip().split(",")
    assert (old_key, file.stat().st_mode & 0o777) == (settings.ENCRYPTION_KEYS[0], 0o600)
    assert new_key not in result.stdout
    ada.run("add_user", stdin=key_lines(ada.keys))
    file.write_text(new_key)
    assert_both_can_publish(ada, bob)


def test_a_key_saved_during_the_rotation_is_kept(sb, ada, bob, settings):
    settings.ENCRYPTION_KEYS = [NEW_KEY, *settings.ENCRYPTION_KEYS]
    replacement, seal = sb.gemini.issue_key(), encryption.seal
    sb.gemini.revoke(ada.gemini_key)

    def seal_while_ada_saves(text, **binding):
        if text == ada.gemini_key:
            ada.run("add_user", stdin=f"GEMINI_API_KEY={replacement}")
        return seal(text, **binding)

    with mock.patch.object(encryption, "seal", seal_while_ada_saves):
        assert "Re-encrypted 5 rows" in command("rotate_keys")

    sb.x.post(ada.watch("nasa"), "News [score 8]")
    ada.cycle()
    assert {prompt.key for prompt in sb.gemini.prompts} == {replacement}


def test_a_wrong_key_is_explained_and_destroys_nothing(busy, ada, bob, settings, tmp_path):
    before, right_keys = encrypted(), settings.ENCRYPTION_KEYS
    file = settings.ENCRYPTION_KEYS_FILE = tmp_path / "encryption_keys"
    file.write_text(NEW_KEY)

    for args in (["rotate_keys"], ["watch", ada.id, "esa"]):
        with pytest.raises(CommandError, match=r"not in ENCRYPTION_KEYS\. Nothing is lost"):
            command(*args)

    assert (encrypted(), file.read_text()) == (before, NEW_KEY)
    file.write_text(right_keys[0])
    assert_both_can_publish(ada, bob)


def test_a_damaged_row_is_reported_and_the_rest_are_rotated(ada, bob, settings):
    row = Credential.objects.for_chat(bob.id).filter(name="HEYGEN_API_KEY")
    row.update(sealed=row.get().sealed[:-8])
    settings.ENCRYPTION_KEYS = [NEW_KEY, *settings.ENCRYPTION_KEYS]

    with pytest.raises(CommandError, match="Left 1 unreadable rows, of these chats: 2002"):
        command("rotate_keys")

    settings.ENCRYPTION_KEYS = [NEW_KEY]
    assert row.exists()
    assert_both_can_publish(ada, bob)


def test_after_a_key_is_lost_for_good_users_can_connect_again(busy, ada, bob, settings):
    settings.ENCRYPTION_KEYS = [NEW_KEY]
    ada.run("add_user", stdin=key_lines(ada.keys))

    assert "Discarded 8 unreadable rows" in command("rotate_keys", "--discard-unreadable")
    assert [len(rows) for rows in encrypted()] == [3, 0, 0, 0, 0]

    bob.say(key_lines(bob.keys))
    assert_both_can_publish(ada, bob)
