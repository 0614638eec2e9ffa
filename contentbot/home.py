"""The `.env` file and the data folder: what settings need before Django is up."""

import io
import logging
import os
import re
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from contentbot.environment import env
from tenants.errors import InvalidInput
from tenants.keys.encryption import new_secret
from tenants.parsing.decoding import decode_text

# django-environ takes only a bare NAME=value, so the spaces and the comment around one are dropped for it.
_SETTING = re.compile(
    r"""\s*(?:export\s+)?(\w+)\s*=(?:\s*('[^']*'|"(?:\\.|[^"\\])*"|\S.*?))??(?:\s+#.*)?\s*""", re.ASCII
)


def load_env_file() -> None:
    """Fill in from the file whatever the environment does not set."""
    named = os.environ.get("CONTENTBOT_ENV_FILE")
    path = Path(named or ".env").expanduser()
    if not named and not path.is_file():
        return
    try:
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise ImproperlyConfigured(f"The settings file {path} cannot be read: {error.strerror}.") from None
    except InvalidInput as error:
        raise ImproperlyConfigured(f"The settings file {path} cannot be read. {error}") from None
    lines = []
    for number, line in enumerate(text.splitlines(), start=1):
        if setting := _SETTING.fullmatch(line):
            lines.append(setting.expand(r"\1=\2"))
        elif line.strip()[:1] not in ("", "#"):
            logging.getLogger(__name__).warning("Line %d of %s is not NAME=value, and was ignored.", number, path)
    environ.Env.read_env(io.StringIO("\n".join(lines)))


def home_path() -> Path:
    return Path(os.environ.get("CONTENTBOT_HOME") or user_data_path("contentbot")).expanduser().absolute()


def make_home() -> Path:
    home = home_path()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"CONTENTBOT_HOME ({home}) cannot be used: {error.strerror}.") from None
    return home


def secret(name: str, *, home: Path, sqlite_file: Path) -> str:
    """From the environment, or else from the file of that name in the home, which a new install generates."""
    if given := env(name, ""):
        return given
    path = home / name.lower()
    try:
        # If the database is elsewhere or in use, a new secret would only hide that the real one is missing.
        if not (path.exists() or env("DATABASE_URL", "") or _holds_encrypted_rows(sqlite_file)):
            _generate(path)
        return decode_text(path.read_bytes()).strip() if path.exists() else ""
    except (OSError, sqlite3.Error, InvalidInput) as error:
        raise ImproperlyConfigured(f"{name} cannot be kept in CONTENTBOT_HOME ({home}): {error}") from None


def _generate(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as new, suppress(FileExistsError):
        new.write(new_secret() + "\n")
        new.flush()
        os.fsync(new.fileno())
        # A link appears whole or not at all, so processes starting together agree on one secret.
        os.link(new.name, path)


def _holds_encrypted_rows(database: Path) -> bool:
    if not database.exists():
        return False
    with closing(sqlite3.connect(database, timeout=30)) as connection:
        tables = connection.execute(
            "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.name = 'sealed'"
        ).fetchall()
        return any(connection.execute(f"SELECT 1 FROM {table} WHERE sealed != ''").fetchone() for (table,) in tables)
