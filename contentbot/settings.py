"""Every setting, with its default. docs/reference.md explains the ones read from the environment."""

import os
from datetime import date
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from contentbot.environment import database, env, media_storage, one_of, origin
from contentbot.home import load_env_file, make_home, secret
from tenants.keys.encryption import split_keys

django_stubs_ext.monkeypatch()
load_env_file()

# Storage and secrets

HOME = make_home()
DATABASE_URL = env("DATABASE_URL", "")
_sqlite_file = HOME / "contentbot.sqlite3"
_database = database(DATABASE_URL, sqlite_file=_sqlite_file)
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DATABASE_CONNECTIONS = env("DATABASE_CONNECTIONS", 4)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

SECRET_KEY = secret("SECRET_KEY", home=HOME, sqlite_file=_sqlite_file)
ENCRYPTION_KEYS = split_keys(secret("ENCRYPTION_KEYS", home=HOME, sqlite_file=_sqlite_file))
ENCRYPTION_KEYS_FILE = None if env("ENCRYPTION_KEYS", "") else HOME / "encryption_keys"
if _missing := [name for name in ("SECRET_KEY", "ENCRYPTION_KEYS") if not globals()[name]]:
    raise ImproperlyConfigured(
        f"Set {' and '.join(_missing)}. Secrets are not generated when DATABASE_URL is set or users' keys are "
        "already stored. Put back the value you had; for a new install, use the output of: openssl rand -hex 32"
    )

MEDIA_ROOT = HOME / "media"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STORAGES: dict[str, dict[str, Any]] = {
    "default": media_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Outside services

X_API_URL = origin("X_API_URL", "https://api.x.com")
TELEGRAM_API_URL = origin("TELEGRAM_API_URL", "https://api.telegram.org")
GEMINI_API_URL = origin("GEMINI_API_URL", "https://generativelanguage.googleapis.com")
HEYGEN_API_URL = origin("HEYGEN_API_URL", "https://api.heygen.com")
BLUESKY_API_URL = origin("BLUESKY_API_URL", "https://public.api.bsky.app")
PLC_API_URL = origin("PLC_API_URL", "https://plc.directory")
GITHUB_URL = origin("GITHUB_URL", "https://github.com")
GITHUB_API_URL = origin("GITHUB_API_URL", "https://api.github.com")
HACKER_NEWS_API_URL = origin("HACKER_NEWS_API_URL", "https://hn.algolia.com")
ALLOW_PRIVATE_HOSTS = env("ALLOW_PRIVATE_HOSTS", [])
HTTP_TIMEOUT_SECONDS = env("HTTP_TIMEOUT_SECONDS", 20.0)

X_APP_KEY = env("X_APP_KEY", "")
X_APP_SECRET = env("X_APP_SECRET", "")
X_EXCLUDE_KEEPS_SELF_REPLIES = env("X_EXCLUDE_KEEPS_SELF_REPLIES", True)

GEMINI_SCORING_MODEL = env("GEMINI_SCORING_MODEL", "gemini-3.5-flash-lite")
GEMINI_DRAFTING_MODEL = env("GEMINI_DRAFTING_MODEL", "gemini-3.8-flash")
GEMINI_IMAGE_MODEL = env("GEMINI_IMAGE_MODEL", "gemini-nano-banana-2.1")

SHARED_MODEL_URL = env("SHARED_MODEL_URL", "").rstrip("/")
SHARED_MODEL_KEY = env("SHARED_MODEL_KEY", "")
SHARED_MODEL_NAME = env("SHARED_MODEL_NAME", "")
SHARED_MODEL_PRICE = env("SHARED_MODEL_PRICE", "")
SHARED_MODEL_CAP = env("SHARED_MODEL_CAP", Decimal(50))

RANKING_MODEL = env("RANKING_MODEL", "Xenova/all-MiniLM-L6-v2")
RANKING_MULTILINGUAL_MODEL = env(
    "RANKING_MULTILINGUAL_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)
MODELS_FOLDER = Path(env("MODELS_FOLDER", "") or HOME / "models").expanduser().absolute()
HF_ENDPOINT = env("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
# NumPy would start a thread, with its own buffers, for every core in every process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

TELEGRAM_BOT_TOKEN = env("TELEGRAM_BOT_TOKEN", "")
TELEGRAM_WEBHOOK_URL = env("TELEGRAM_WEBHOOK_URL", "")
TELEGRAM_MESSAGES_PER_SECOND = env("TELEGRAM_MESSAGES_PER_SECOND", 25.0)
TELEGRAM_CHAT_MESSAGES_PER_SECOND = env("TELEGRAM_CHAT_MESSAGES_PER_SECOND", 0.9)
SIGNUP = one_of("SIGNUP", "invite", "open")
ADMIN_SECRET = env("ADMIN_SECRET", "")

# Money, in US dollars

DEFAULT_MONTHLY_BUDGET = env("DEFAULT_MONTHLY_BUDGET", Decimal(50))
OPERATOR_APP_BUDGET_CAP = env("OPERATOR_APP_BUDGET_CAP", Decimal(50))
PRICES: dict[str, Any] = {
    "x": {
        "post_read": Decimal("0.005"),
        "own_post_read": Decimal("0.001"),
        "user_read": Decimal("0.01"),
        "list_read": Decimal("0.005"),
        "post": Decimal("0.015"),
        "post_with_link": Decimal("0.20"),
        "reply": Decimal("0.01"),
        "delete": Decimal("0.005"),
        "media_finalize": Decimal("0.01"),
        "media_metadata": Decimal("0.005"),
    },
    "picture": Decimal("0.0336"),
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

POLL_THREADS = env("POLL_THREADS", 25)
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
# The longest wait for Telegram that `run_user_cron` sits out.
SHORT_RETRY_SECONDS = 10.0
INTERACTIVE_WORKERS = env("INTERACTIVE_WORKERS", 3)
BURST_WORKERS = env("BURST_WORKERS", 1)
# A task starts users' cycles for CYCLE_SECONDS, and the last of them may take as long again.
_TASK_SECONDS = int(CYCLE_SECONDS * 2 + 60)

Q_CLUSTER: dict[str, Any] = {
    "name": "cycles",
    "orm": "default",
    "queue_limit": 1,
    "bulk": 1,
    "max_attempts": 1,
    "ack_failures": True,
    "catch_up": False,
    "save_limit": -1,
    "poll": 1,
    "workers": env("CYCLE_WORKERS", 3),
    "timeout": _TASK_SECONDS,
    # This counts from when a task is fetched, so it also has to cover the wait behind the running ones.
    "retry": _TASK_SECONDS * 3 + 60,
}

# Serving

STALE_AFTER_SECONDS = env("STALE_AFTER_SECONDS", 60.0)
STOP_SECONDS = env("STOP_SECONDS", 60.0)
OPERATOR_CHAT_ID = env("OPERATOR_CHAT_ID", 0)
API_REQUESTS_PER_MINUTE = env("API_REQUESTS_PER_MINUTE", 600)

# Django

DEBUG = False
ALLOWED_HOSTS = [host.strip() for host in env("ALLOWED_HOSTS", ["localhost", "127.0.0.1", "[::1]"])]
ROOT_URLCONF = "contentbot.urls"
TIME_ZONE = "UTC"
USE_I18N = False
INSTALLED_APPS = [
    "contentbot",
    "contentbot.admin",
    "contentbot.api",
    "contentbot.bot",
    "contentbot.cron",
    "contentbot.jobs",
    "contentbot.web",
    "publishing",
    "twitter",
    "tenants",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_q",
]
MIDDLEWARE = [
    "contentbot.ops.monitoring.answer_healthz",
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
# For the API's reference page. As an installed app, ninja would be imported by every command.
STATICFILES_DIRS = [Path(str(getattr(find_spec("ninja"), "origin", ""))).with_name("static")]
WHITENOISE_USE_FINDERS = True

# Behind a TLS proxy

PUBLIC_URL = origin("PUBLIC_URL", "", example="https://bot.example.com")
# The one address, or *, whose X-Forwarded-For and X-Forwarded-Proto are believed.
TRUSTED_PROXY = env("TRUSTED_PROXY", "127.0.0.1" if PUBLIC_URL.startswith("https://") else "")
if _host := urlsplit(PUBLIC_URL).hostname:
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    # Telegram Web shows the app in a frame, where no other cookie is sent. The admin's session stays out of frames.
    CSRF_COOKIE_SAMESITE = "None"
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    # Scrapers and cron jobs call these on the machine itself, past the proxy.
    SECURE_REDIRECT_EXEMPT = [r"^internal/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and the browsers' preload list, would bind hosts that are not ours.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# These write addresses, headers or form fields to their logs, and those hold keys.
_KEY_PRINTING_LOGGERS = ("google_genai", "httpcore", "httpx", "httpx2", "oauthlib", "requests_oauthlib", "urllib3")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"},
        "json": {"()": "contentbot.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": one_of("LOG_FORMAT", "plain", "json")}},
    "root": {"handlers": ["stderr"], "level": one_of("LOG_LEVEL", "INFO", "DEBUG", "WARNING", "ERROR", "CRITICAL")},
    "loggers": {name: {"level": "WARNING"} for name in (*_KEY_PRINTING_LOGGERS, "django-q", "mcp", "PIL")},
}
