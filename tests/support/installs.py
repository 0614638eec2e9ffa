"""Installations other than the one that the tests run in."""

import os
import runpy
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace
from unittest import mock

from tests.support.media_samples import png

_SERVICES = ("X", "TELEGRAM", "GEMINI", "HEYGEN", "BLUESKY", "PLC", "GITHUB", "HACKER_NEWS")
_ADDRESSES = ("GITHUB_URL", "HF_ENDPOINT", *(f"{name}_API_URL" for name in _SERVICES))
NOWHERE = dict.fromkeys(_ADDRESSES, "http://127.0.0.1:9")


def fresh_env(home, **variables):
    """With no secrets, and nothing else from the tests' own settings."""
    paths = {"PATH": os.environ["PATH"], "CONTENTBOT_HOME": str(home), "CONTENTBOT_ENV_FILE": os.devnull}
    return paths | NOWHERE | variables


def read_settings(home, **variables):
    """The settings that a new process would get."""
    with mock.patch.dict(os.environ, fresh_env(home, **variables), clear=True):
        return SimpleNamespace(**runpy.run_path(find_spec("contentbot.settings").origin))


def contentbot(*args, env):
    command = [sys.executable, "-c", "from contentbot.cli import main; main()", *map(str, args)]
    return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


def picture(folder):
    """Options for `add_draft`."""
    (folder / "picture.png").write_bytes(png())
    return ["--media", folder / "picture.png"]
