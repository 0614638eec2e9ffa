"""Turning environment variables into settings. A value that cannot be read gives one line that says what would do."""

import math
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

SQLITE = "django.db.backends.sqlite3"
POSTGRESQL = "django.db.backends.postgresql"
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_WANTED = {bool: f"one of: {', '.join(_BOOLEANS)}", int: "a whole number, such as {}"}
# django-environ's own casts read "maybe" as false and "2m" as 2.
_STRICT_CASTS = {bool: lambda text: _BOOLEANS[text.lower()], float: lambda text: float(text)}


def env(name: str, default: Any) -> Any:
    """The variable, typed like its default. Blank means unset."""
    if not (given := os.environ.get(name, "").strip()):
        return default
    reader, kind = environ.Env(), type(default)
    # Unescaped, a secret that starts with `$` would be taken for the name of another variable.
    reader.ENVIRON, reader.escape_proxy = {name: given.replace("$", r"\$")}, True
    with suppress(ArithmeticError, KeyError, ValueError):
        value = reader(name, cast=_STRICT_CASTS.get(kind, kind))
        if kind in (str, list) or math.isfinite(value):
            return value
    raise ImproperlyConfigured(f"{name} must be {_WANTED.get(kind, 'a number, such as {:g}').format(default)}.")


def one_of(name: str, default: str, *others: str) -> str:
    choices = {choice.lower(): choice for choice in (default, *others)}
    try:
        return choices[env(name, default).lower()]
    except KeyError:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices.values())}.") from None


def origin(name: str, default: str, *, example: str = "") -> str:
    """A scheme and a host, with no path."""
    url = env(name, default).rstrip("/").lower()
    try:
        parts = urlsplit(url)
        is_origin = parts.hostname and parts.port != 0 and url in (f"http://{parts.netloc}", f"https://{parts.netloc}")
    except ValueError:
        is_origin = False
    if url and not is_origin:
        raise ImproperlyConfigured(f"{name} must be a scheme and a host with no path, such as {example or default}.")
    return url


def database(url: str, *, sqlite_file: Path) -> dict[str, Any]:
    try:
        is_known = urlsplit(url).scheme in environ.Env.DB_SCHEMES
        config = environ.Env.db_url_config(url) if is_known else {}
    except ValueError:
        config = {}
    if not url:
        config = {"ENGINE": SQLITE, "NAME": sqlite_file}
    if config.get("ENGINE") not in (SQLITE, POSTGRESQL) or not config["NAME"]:
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://user:password@host/name, with the password percent-encoded."
        )
    if config["ENGINE"] == SQLITE:
        # FULL: the record that a post is about to go out has to survive a power cut.
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "cached_statements": 1000,  # one message takes more kinds of query than the default keeps
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        }
    else:
        config["OPTIONS"] = {"connect_timeout": 10, **config.get("OPTIONS", {})}
    return config


def media_storage() -> dict[str, Any]:
    """The home's media folder, or a private bucket when S3_BUCKET is set."""
    if not (bucket := env("S3_BUCKET", "")):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured('S3_BUCKET needs the s3 extra. In the checkout, run: pip install ".[s3]"')
    access_key, secret_key = env("S3_ACCESS_KEY", ""), env("S3_SECRET_KEY", "")
    if not (access_key and secret_key):
        raise ImproperlyConfigured("S3_BUCKET needs S3_ACCESS_KEY and S3_SECRET_KEY.")
    options = {
        "bucket_name": bucket,
        "access_key": access_key,
        "secret_key": secret_key,
        "endpoint_url": origin("S3_ENDPOINT_URL", "", example="https://s3.example.com") or None,
        "region_name": env("S3_REGION", "") or None,
        # The default keeps the whole of a video in memory.
        "max_memory_size": 4 * 2**20,
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
