import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from tests.support.installs import NOWHERE, contentbot, fresh_env, read_settings
from tests.support.processes import ROOT

SECRETS = {"SECRET_KEY": "s" * 64, "ENCRYPTION_KEYS": "e" * 64}


def test_secrets_are_generated_once_and_for_their_owner_only(tmp_path):
    home = tmp_path / "new"
    first, second = read_settings(home), read_settings(home)

    assert (first.SECRET_KEY, first.ENCRYPTION_KEYS) == (second.SECRET_KEY, second.ENCRYPTION_KEYS)
    assert first.SECRET_KEY not in first.ENCRYPTION_KEYS
    modes = {path.name: path.stat().st_mode & 0o777 for path in (home, *home.iterdir())}
    assert modes == {"new": 0o700, "secret_key": 0o600, "encryption_keys": 0o600}


def test_secrets_are_not_generated_for_a_database_elsewhere(tmp_path):
    with pytest.raises(ImproperlyConfigured, match="Set SECRET_KEY and ENCRYPTION_KEYS"):
        read_settings(tmp_path, DATABASE_URL="postgres://127.0.0.1:9/contentbot")

    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("table", ["tenants_credential", "bot_update"])
def test_a_lost_key_is_not_replaced_while_encrypted_rows_exist(tmp_path, table):
    read_settings(tmp_path)
    (tmp_path / "encryption_keys").unlink()
    with closing(sqlite3.connect(tmp_path / "contentbot.sqlite3")) as database:
        database.executescript(f"CREATE TABLE {table} (sealed); INSERT INTO {table} VALUES ('0123abcd:AAAA')")

    with pytest.raises(ImproperlyConfigured, match=r"Set ENCRYPTION_KEYS\. .* Put back the value you had"):
        read_settings(tmp_path)

    assert not (tmp_path / "encryption_keys").exists()


def test_the_example_env_file_changes_nothing_and_names_real_settings(tmp_path):
    example = Path(__file__).parents[2] / ".env.example"
    readers = "".join(path.read_text() for path in example.parent.glob("contentbot/*.py"))

    assert read_settings(tmp_path, CONTENTBOT_ENV_FILE=str(example)).SIGNUP == "invite"
    assert [name for name in re.findall(r"(?m)^(\w+)=", example.read_text()) if f'"{name}"' not in readers] == [
        "POSTGRES_PASSWORD"
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_env_file_is_read_however_it_was_saved(tmp_path, encoding, newline, caplog):
    lines = [
        "TELEGRAM_BOT_TOKEN=1:abc",
        "# a comment",
        "",
        "  export SIGNUP = 'Open'  # for now",
        'ADMIN_SECRET="$a#b c"',
        "POLL_THREADS= 3 ",
        "RETENTION_DAYS= # the default",
        r"X_APP_KEY=$a\$b#c",
        "a secret on a line of its own",
        "CYCLE_THREADS=1",
    ]
    (tmp_path / ".env").write_bytes(newline.join(lines).encode(encoding))

    read = read_settings(tmp_path, CONTENTBOT_ENV_FILE=str(tmp_path / ".env"), CYCLE_THREADS="2")

    assert (read.TELEGRAM_BOT_TOKEN, read.SIGNUP, read.ADMIN_SECRET) == ("1:abc", "open", "$a#b c")
    assert (read.POLL_THREADS, read.RETENTION_DAYS, read.CYCLE_THREADS) == (3, 14, 2)
    assert read.X_APP_KEY == r"$a\$b#c"
    assert "Line 9 of" in caplog.text and "a secret" not in caplog.text


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("POLL_THREADS", "1.5", "POLL_THREADS must be a whole number, such as 25."),
        ("HTTP_TIMEOUT_SECONDS", "2m", "must be a number, such as 20."),
        ("DEFAULT_MONTHLY_BUDGET", "NaN", "must be a number"),
        ("DEFAULT_MONTHLY_BUDGET", "$50", "must be a number"),
        ("X_EXCLUDE_KEEPS_SELF_REPLIES", "maybe", "must be one of: true"),
        ("SIGNUP", "closed", "SIGNUP must be one of: invite, open."),
        ("LOG_LEVEL", "loud", "LOG_LEVEL must be one of"),
        ("ENCRYPTION_KEYS", " , ", "Set ENCRYPTION_KEYS"),
        ("X_API_URL", "http://127.0.0.1:9/2", "X_API_URL must be a scheme and a host with no path"),
        ("GEMINI_API_URL", "127.0.0.1:9", "a scheme and a host"),
        ("PUBLIC_URL", "https://localhost:port", "such as https://bot.example.com"),
        ("DATABASE_URL", "mysql://127.0.0.1/contentbot", "must look like postgres://"),
        ("DATABASE_URL", "postgres://me:pass/word@127.0.0.1/contentbot", "percent-encoded"),
        ("DATABASE_URL", "postgres://127.0.0.1", "must look like postgres://"),
        ("DATABASE_URL", "contentbot", "must look like postgres://"),
        ("S3_BUCKET", "media", "needs S3_ACCESS_KEY"),
        ("CONTENTBOT_ENV_FILE", "/nowhere/.env", "cannot be read: No such file"),
        ("CONTENTBOT_HOME", "/dev/null/home", "cannot be used"),
    ],
)
def test_a_value_that_cannot_be_read_is_named(tmp_path, name, value, says):
    with pytest.raises(ImproperlyConfigured) as refusal:
        read_settings(tmp_path, **SECRETS | {name: value})

    assert says in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CYCLE_THREADS", 0),
        ("DEFAULT_MONTHLY_BUDGET", -1),
        ("ENCRYPTION_KEYS", ["hunter2"]),
        ("X_APP_KEY", "without its secret"),
        ("TELEGRAM_WEBHOOK_URL", "http://localhost/telegram/webhook"),
    ],
)
def test_a_value_that_cannot_work_fails_a_check_with_a_hint(settings, name, value):
    setattr(settings, name, value)

    with pytest.raises(CommandError, match=rf"{name}.*\n\s+HINT"):
        call_command("check")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("args", "variables", "says"),
    [
        (["migrate"], {"SIGNUP": "closed"}, "SIGNUP must be"),
        (["run_coordinator"], {}, "Run `migrate` first."),
        (["migrate"], {"DATABASE_URL": "postgres://127.0.0.1:9/contentbot", **SECRETS}, "database cannot be used"),
    ],
)
def test_the_command_ends_in_one_line(tmp_path, args, variables, says):
    result = contentbot(*args, env=fresh_env(tmp_path, **variables))

    assert result.returncode == 1
    assert says in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_no_test_and_no_step_of_ci_is_left_with_a_real_service(tmp_path, settings):
    defaults = vars(read_settings(tmp_path, **dict.fromkeys(NOWHERE, "")))
    addresses = {name for name, value in defaults.items() if str(value).startswith("https://")}
    (exports,) = [line for line in (ROOT / ".ci/run").read_text().splitlines() if "_API_URL=" in line]
    in_ci = subprocess.check_output(["bash", "-c", f"{exports}; env"], env={"PATH": os.environ["PATH"]}, text=True)

    assert addresses == set(NOWHERE)
    for name, nowhere in NOWHERE.items():
        assert getattr(settings, name) == nowhere and f"{name}={nowhere}" in in_ci.split()
