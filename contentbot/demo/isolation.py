"""Keeping the demo away from a real installation. This runs before the settings are read."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

HOME_PREFIX = "contentbot-demo-"
# Only what it takes to run Python. Any other variable might name a real database, key, address or proxy.
_KEPT = re.compile(r"PATH|HOME|USER|LANG|LC_\w+|TMPDIR|TERM|VIRTUAL_ENV|PYTHON\w+|(DY)?LD_\w+")


@contextmanager
def throwaway_environment() -> Iterator[None]:
    for name in [name for name in os.environ if not _KEPT.fullmatch(name)]:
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
