"""The product's settings, with nothing taken from the machine that runs the tests."""

import atexit
import os
import shutil
import sys
import tempfile

# Container images often set this, and each of the hundreds of processes that the tests start would compile anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

_home = tempfile.mkdtemp(prefix="contentbot-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.update(
    CONTENTBOT_HOME=_home,
    CONTENTBOT_ENV_FILE=os.devnull,
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    SECRET_KEY="a secret key for the tests, long enough for Django's own checks",
    ENCRYPTION_KEYS="an encryption key for the tests and nothing else",
    TELEGRAM_MESSAGES_PER_SECOND="100000",
    TELEGRAM_CHAT_MESSAGES_PER_SECOND="100000",
    HACKER_NEWS_API_URL="http://127.0.0.1:9",
    **dict.fromkeys(("X_API_URL", "TELEGRAM_API_URL", "GEMINI_API_URL", "HEYGEN_API_URL"), "http://127.0.0.1:9"),
    **dict.fromkeys(("BLUESKY_API_URL", "PLC_API_URL", "GITHUB_URL", "GITHUB_API_URL"), "http://127.0.0.1:9"),
    HF_ENDPOINT="http://127.0.0.1:9",
    **dict.fromkeys(("RANKING_MODEL", "RANKING_MULTILINGUAL_MODEL"), "none"),
    MODELS_FOLDER="",
    ALLOW_PRIVATE_HOSTS="",
    **dict.fromkeys(("SHARED_MODEL_URL", "SHARED_MODEL_KEY", "SHARED_MODEL_NAME", "SHARED_MODEL_PRICE"), ""),
    **dict.fromkeys(("TELEGRAM_BOT_TOKEN", "TELEGRAM_WEBHOOK_URL", "ADMIN_SECRET", "X_APP_KEY", "X_APP_SECRET"), ""),
)

from contentbot.settings import *  # noqa: E402, F403
from contentbot.settings import DATABASE_URL, DATABASES  # noqa: E402

if not DATABASE_URL:
    # A file, so that threads and other processes see it too. No test cuts the power.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SHORT_RETRY_SECONDS = 0.1
