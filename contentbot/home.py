"""The `.env` file and the data folder: what settings need before Django is up."""

import io
import os
import secrets
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from dotenv import dotenv_values
from platformdirs import user_data_path

from tenants.decoding import decode_text


def load_env_file() -> None:
    """Fill in from the file whatever the environment does not set."""
    path = Path(os.environ.get("CONTENTBOT_ENV_FILE", ".env"))
    if path.is_file():
        values = dotenv_values(stream=io.StringIO(decode_text(path.read_bytes()), newline=None), interpolate=False)
        for name, value in values.items():
            if value:
                os.environ.setdefault(name, value)


def make_home() -> Path:
    home = Path(os.environ.get("CONTENTBOT_HOME") or user_data_path("contentbot")).expanduser().absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"CONTENTBOT_HOME ({home}) cannot be used: {error.strerror}.") from None
    return home


def stored_secret(path: Path, *, may_generate: bool) -> str:
    if may_generate and not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as new, suppress(FileExistsError):
            new.write(secrets.token_urlsafe(48) + "\n")
            new.flush()
            os.fsync(new.fileno())
            # A link appears whole or not at all, so processes starting together agree on one secret.
            os.link(new.name, path)
    return path.read_text().strip() if path.exists() else ""


def holds_credentials(database: Path) -> bool:
    if not database.exists():
        return False
    with closing(sqlite3.connect(database, timeout=30)) as connection:
        has_table = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'tenants_credential'").fetchone()
        return bool(has_table and connection.execute("SELECT 1 FROM tenants_credential LIMIT 1").fetchone())
