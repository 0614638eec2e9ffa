import io
from unittest import mock

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from contentbot.cron.models import Heartbeat
from contentbot.ops.health import WORKERS
from tests.delivery.test_deliveries import Account
from tests.support.accounts import Elsewhere
from tests.support.people import command

pytestmark = pytest.mark.usefixtures("healthy")


@pytest.fixture
def healthy(ada, bob):
    Heartbeat.objects.bulk_create(Heartbeat(part=part, process="here", beat_at=timezone.now()) for part in WORKERS)


def failures(*args):
    """Each failure with its fix."""
    printed = io.StringIO()
    with pytest.raises(CommandError, match="Failed: "):
        call_command("doctor", *map(str, args), stdout=printed)
    lines = printed.getvalue().splitlines()
    return [f"{line} {lines[number + 1].strip()}" for number, line in enumerate(lines) if line.startswith("FAILED")]


def test_a_healthy_install_passes_and_nothing_is_posted_sent_or_shown(sb, ada, bob, settings):
    sb.requests.clear()

    report = command("doctor")

    for expected in ("@ada", "@bob", "Chat 2002, HeyGen", "Worker bot: Running", settings.GEMINI_IMAGE_MODEL):
        assert expected in report
    assert {call.path.rpartition("/")[2] for call in sb.requests if call.method != "GET"} == {"getMe", "request_token"}
    assert {call.path for call in sb.calls("x", "GET")} == {"/2/users/me"}
    assert not [key for key in (*ada.keys.values(), settings.TELEGRAM_BOT_TOKEN) if key in report]
    assert not list(settings.MEDIA_ROOT.iterdir())


def test_each_bad_key_is_named_with_its_fix_and_only_for_its_user(sb, ada, bob):
    ada.x_keys.read_only = True
    sb.gemini.revoke(ada.gemini_key)

    x, gemini = failures()

    assert "Chat 1001, @ada on X" in x and "Read and write" in x
    assert "Chat 1001, Gemini" in gemini and "`add_user 1001`" in gemini
    assert "1001" not in bob.run("doctor")


@pytest.mark.slow
def test_every_account_is_tried_and_a_dead_login_is_named(sb, ada, bob, clock):
    elsewhere, work = Elsewhere(ada), Account(ada, "work")
    ada.run("connect", "x_by_hand", stdin="HANDLE=manual")
    Heartbeat.objects.update(beat_at=timezone.now())
    assert ada.run("doctor").count("The login works") == 4 and bob.run("doctor").count("The login works") == 1

    work.keys.revoked = True
    sb.bluesky.revoke_app_passwords(elsewhere.bluesky)
    sb.mastodon.tokens.clear()
    clock.advance(hours=3)
    Heartbeat.objects.update(beat_at=timezone.now())

    for failure, network in zip(failures(), ("bluesky", "mastodon", "x"), strict=True):
        assert f"on {network.capitalize()}: " in failure and f"`connect 1001 {network}`" in failure
    assert (ada.posted, work.posted, elsewhere.posted) == ([], [], ([], []))


def test_the_chosen_model_is_tried_and_having_no_x_or_model_is_no_failure(sb, ada):
    command("add_user", 7)
    key = sb.openai.issue_key()
    ada.run("add_user", stdin=f"MODEL_URL={sb.openai.base_url}\nMODEL_NAME={sb.openai.model}\nMODEL_KEY={key}")
    assert "Your model scored a sample post" in command("doctor")

    sb.openai.revoke(key)

    (failure,) = failures()
    assert "Chat 1001, model" in failure and "does not accept the key" in failure


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("TELEGRAM_BOT_TOKEN", "", "@BotFather"),
        ("TELEGRAM_BOT_TOKEN", "1:wrong", "@BotFather"),
        ("X_APP_SECRET", "wrong", "Fix: Copy X_APP_KEY and X_APP_SECRET again"),
        ("GEMINI_DRAFTING_MODEL", "gemini-retired", "no model gemini-retired. Fix: Set GEMINI_DRAFTING_MODEL"),
        ("HEYGEN_API_URL", "http://127.0.0.1:9", "check the network and HEYGEN_API_URL"),
        ("SHARED_MODEL_URL", "localhost:11434", "Fix: Set both"),
        ("POLL_THREADS", 0, "POLL_THREADS must be above zero. Fix: Change it"),
        ("MEDIA_ROOT", "/dev/null/media", "Fix: Make /dev/null/media writable"),
    ],
)
def test_a_bad_setting_is_the_one_failure(ada, settings, name, value, says):
    setattr(settings, name, value)

    (failure,) = failures(ada.id)

    assert says in failure


def test_a_stopped_worker_is_named(ada):
    Heartbeat.objects.filter(part="cycles").delete()

    (failure,) = failures(ada.id)

    assert "Worker cycles: Not running. Fix: Start `serve`" in failure


def test_a_missing_encryption_key_is_named(ada, settings):
    settings.ENCRYPTION_KEYS = ["another key, long enough to be allowed"]

    assert "6 rows need a key" in failures(ada.id)[0]


def test_a_database_that_needs_migrating_is_named():
    applied = MigrationRecorder.Migration.objects.filter(app="sessions")
    applied.update(app="forgotten")
    try:
        (failure,) = failures()
    finally:
        MigrationRecorder.Migration.objects.filter(app="forgotten").update(app="sessions")

    assert "Fix: Run `migrate`" in failure


def test_a_database_that_is_down_is_named():
    with mock.patch.object(connection, "ensure_connection", side_effect=OperationalError("refused\nIs it running?")):
        (failure,) = failures()

    assert failure.endswith("Database: refused Fix: Start the database, or correct DATABASE_URL.")


def test_an_unknown_user_is_refused():
    with pytest.raises(CommandError, match="no user with chat id 7"):
        command("doctor", 7)
