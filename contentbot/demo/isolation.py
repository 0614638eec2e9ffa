"""Keeping `demo` and `preview` away from a real installation. Their environment is set before the settings are read."""

import os
import re
import signal
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import CommandError

from contentbot.home import home_path, load_env_file

HOME_PREFIX = "contentbot-demo-"
SOURCE_ADDRESSES = ("BLUESKY_API_URL", "PLC_API_URL", "GITHUB_URL", "GITHUB_API_URL", "HACKER_NEWS_API_URL")
_SHARED_MODEL = ("SHARED_MODEL_URL", "SHARED_MODEL_KEY", "SHARED_MODEL_NAME", "SHARED_MODEL_PRICE")
_RANKING = ("RANKING_MODEL", "RANKING_MULTILINGUAL_MODEL", "MODELS_FOLDER")
# Only what it takes to run Python. Any other variable might name a real database, key, address or proxy.
_KEPT = re.compile(r"PATH|HOME|USER|LANG|LC_\w+|TMPDIR|TERM|VIRTUAL_ENV|PYTHON\w+|(DY)?LD_\w+|SSL_CERT_(FILE|DIR)")


@contextmanager
def throwaway_environment(keep: Collection[str] = ()) -> Iterator[None]:
    for name in [name for name in os.environ if not (_KEPT.fullmatch(name) or name in keep)]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix=HOME_PREFIX) as home:
        os.environ.update(
            CONTENTBOT_HOME=home,
            CONTENTBOT_ENV_FILE=os.devnull,
            SIGNUP="open",
            LOG_LEVEL="WARNING",
            STOP_SECONDS="3",
            NO_PROXY="*",
        )
        yield


@contextmanager
def demo_environment() -> Iterator[None]:
    """It uses a ranking model that is there already, and fetches none."""
    if (models := home_path() / "models").is_dir():
        os.environ["MODELS_FOLDER"] = os.environ.get("MODELS_FOLDER") or str(models)
    with throwaway_environment(keep=(*SOURCE_ADDRESSES, *_RANKING)):
        yield


@contextmanager
def preview_environment() -> Iterator[None]:
    """Only the ranking's model is kept, where the real install will find it too."""
    load_env_file()
    os.environ["MODELS_FOLDER"] = os.environ.get("MODELS_FOLDER") or str(home_path() / "models")
    with throwaway_environment(
        keep=(*SOURCE_ADDRESSES, *_SHARED_MODEL, *_RANKING, "HF_ENDPOINT", "ALLOW_PRIVATE_HOSTS")
    ):
        # What fails is printed, and need not be logged too.
        os.environ["LOG_LEVEL"] = "ERROR"
        yield


def enter_throwaway_home(command: str, home: Path) -> None:
    """Refuse any other home, and have every request to stop act as Ctrl-C, so that this one is deleted."""
    if not home.name.startswith(HOME_PREFIX):
        raise CommandError(
            f"Run it as `contentbot {command}` or `manage.py {command}`, which give it a home of its own."
        )
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
