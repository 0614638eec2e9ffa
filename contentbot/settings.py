"""Every setting, with its default. docs/reference.md explains the ones read from the environment."""

import os
from datetime import date
from decimal import Decimal
from typing import Any

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from contentbot.home import holds_credentials, load_env_file, make_home, stored_secret

django_stubs_ext.monkeypatch()
load_env_file()


def env(name: str, default: Any) -> Any:
    """The variable, typed like its default. Blank means unset, and a leading `$` is just a character."""
    value = os.environ.get(name, "").strip()
    if not value:
        return default
    try:
        return environ.Env.parse_value(value, type(default))
    except (ValueError, ArithmeticError):
        raise ImproperlyConfigured(f"{name} must be a number, such as {default}.") from None


# Storage and secrets

HOME = make_home()
DATABASE_URL = env("DATABASE_URL", "")
_sqlite_file = HOME / "contentbot.sqlite3"
_database: dict[str, Any] = (
    environ.Env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": _sqlite_file}
)
if _database.get("ENGINE") == "django.db.backends.sqlite3":
    # FULL: the record that a post is about to go out has to survive a power cut.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
elif _database.get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name.")
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DATABASE_CONNECTIONS = env("DATABASE_CONNECTIONS", 4)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"


def _secret(name: str) -> str:
    path = HOME / name.lower()
    return env(name, "") or stored_secret(
        path, may_generate=not (path.exists() or DATABASE_URL or holds_credentials(_sqlite_file))
    )


SECRET_KEY = _secret("SECRET_KEY")
ENCRYPTION_KEYS = [key.strip() for key in _secret("ENCRYPTION_KEYS").split(",") if key.strip()]
if _missing := [name for name in ("SECRET_KEY", "ENCRYPTION_KEYS") if not globals()[name]]:
    raise ImproperlyConfigured(
        f"Set {' and '.join(_missing)}. Secrets are not generated when DATABASE_URL is set or users' keys are "
        "already stored. Put back the value you had; for a new install, use the output of: openssl rand -hex 32"
    )

MEDIA_ROOT = HOME / "media"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Outside services

X_API_URL = env("X_API_URL", "https://api.x.com").rstrip("/")
TELEGRAM_API_URL = env("TELEGRAM_API_URL", "https://api.telegram.org").rstrip("/")
GEMINI_API_URL = env("GEMINI_API_URL", "https://generativelanguage.googleapis.com").rstrip("/")
HEYGEN_API_URL = env("HEYGEN_API_URL", "https://api.heygen.com").rstrip("/")
HTTP_TIMEOUT_SECONDS = env("HTTP_TIMEOUT_SECONDS", 20.0)

X_APP_KEY = env("X_APP_KEY", "")
X_APP_SECRET = env("X_APP_SECRET", "")
X_EXCLUDE_KEEPS_SELF_REPLIES = env("X_EXCLUDE_KEEPS_SELF_REPLIES", True)

GEMINI_SCORING_MODEL = env("GEMINI_SCORING_MODEL", "gemini-3.5-flash-lite")
GEMINI_DRAFTING_MODEL = env("GEMINI_DRAFTING_MODEL", "gemini-3.8-flash")
GEMINI_IMAGE_MODEL = env("GEMINI_IMAGE_MODEL", "gemini-nano-banana-2.1")

TELEGRAM_BOT_TOKEN = env("TELEGRAM_BOT_TOKEN", "")
TELEGRAM_WEBHOOK_URL = env("TELEGRAM_WEBHOOK_URL", "")
TELEGRAM_MESSAGES_PER_SECOND = env("TELEGRAM_MESSAGES_PER_SECOND", 25.0)
TELEGRAM_CHAT_MESSAGES_PER_SECOND = env("TELEGRAM_CHAT_MESSAGES_PER_SECOND", 1.0)
SIGNUP = env("SIGNUP", "invite")
ADMIN_SECRET = env("ADMIN_SECRET", "")

# Money, in US dollars

DEFAULT_MONTHLY_BUDGET = env("DEFAULT_MONTHLY_BUDGET", Decimal(50))
OPERATOR_APP_BUDGET_CAP = env("OPERATOR_APP_BUDGET_CAP", Decimal(50))
PRICES: dict[str, Any] = {
    "x": {
        "post_read": Decimal("0.005"),
        "own_post_read": Decimal("0.001"),
        "user_read": Decimal("0.01"),
        "post": Decimal("0.015"),
        "post_with_link": Decimal("0.20"),
        "delete": Decimal("0.005"),
        "media_finalize": Decimal("0.01"),
        "media_metadata": Decimal("0.005"),
    },
    # For a million tokens: (from this day, in, out). A model that is not listed counts as the dearest.
    "gemini": {
        "gemini-3.5-flash-lite": [(date.min, Decimal("0.30"), Decimal("2.50"))],
        "gemini-3.8-flash": [
            (date.min, Decimal("0.75"), Decimal("3.75")),
            (date(2027, 1, 1), Decimal("1.50"), Decimal("7.50")),
        ],
        "gemini-4-hydrogen": [(date.min, Decimal("1.50"), Decimal("7.50"))],
    },
}

# Watching and publishing

POLL_THREADS = env("POLL_THREADS", 10)
THREAD_QUIET_MINUTES = env("THREAD_QUIET_MINUTES", 30.0)
DIGEST_PAGE_SIZE = env("DIGEST_PAGE_SIZE", 5)
AUTO_APPROVE_PER_DAY = env("AUTO_APPROVE_PER_DAY", 10)
RETENTION_DAYS = env("RETENTION_DAYS", 14)
LATE_AFTER_MINUTES = env("LATE_AFTER_MINUTES", 120.0)
ATTEMPT_SECONDS = env("ATTEMPT_SECONDS", 90.0)
LOOK_AGAIN_SECONDS = env("LOOK_AGAIN_SECONDS", 180.0)

# The cycle and its queues

CYCLE_SECONDS = min(env("CYCLE_SECONDS", 240.0), 480.0)
CYCLE_THREADS = env("CYCLE_THREADS", 32)
JOB_SECONDS = 420
MANUAL_DELIVERY_SECONDS = 10.0
INTERACTIVE_QUEUE = "interactive"


def _cluster(*, workers: int, timeout: float, poll: float) -> dict[str, Any]:
    # `retry` counts from when a task is fetched, so it also has to cover the wait behind the running ones.
    return {"workers": workers, "timeout": int(timeout), "retry": int(timeout) * 3 + 60, "poll": poll}


Q_CLUSTER = {
    "name": "cycles",
    "orm": "default",
    "queue_limit": 1,
    "bulk": 1,
    "max_attempts": 1,
    "ack_failures": True,
    "catch_up": False,
    "save_limit": -1,
    # A task starts users' jobs for CYCLE_SECONDS, and the last of them may take as long again.
    **_cluster(workers=env("CYCLE_WORKERS", 3), timeout=CYCLE_SECONDS * 2 + 60, poll=0.5),
    "ALT_CLUSTERS": {
        INTERACTIVE_QUEUE: {
            **_cluster(workers=env("INTERACTIVE_WORKERS", 3), timeout=JOB_SECONDS + 60, poll=0.25),
            "scheduler": False,
        },
    },
}

# Serving

STALE_AFTER_SECONDS = env("STALE_AFTER_SECONDS", 60.0)
STOP_SECONDS = env("STOP_SECONDS", 60.0)
OPERATOR_CHAT_ID = env("OPERATOR_CHAT_ID", 0)

# Django

DEBUG = False
ALLOWED_HOSTS = [host.strip() for host in env("ALLOWED_HOSTS", ["localhost", "127.0.0.1", "[::1]"])]
ROOT_URLCONF = "contentbot.urls"
TIME_ZONE = "UTC"
USE_I18N = False
INSTALLED_APPS = [
    "contentbot",
    "contentbot.bot",
    "contentbot.cron",
    "publishing",
    "twitter",
    "tenants",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_q",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True

# These write addresses, headers or form fields to their logs, and those hold keys.
_KEY_PRINTING_LOGGERS = ("google_genai", "httpcore", "httpx", "httpx2", "oauthlib", "requests_oauthlib", "urllib3")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": env("LOG_LEVEL", "INFO").upper()},
    "loggers": {name: {"level": "WARNING"} for name in (*_KEY_PRINTING_LOGGERS, "django-q", "PIL")},
}
