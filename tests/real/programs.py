"""Finding and running the servers that `install` fetched."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.processes import LOG_TAIL_CHARACTERS, wait_until

START_SECONDS = 300
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
SERVERS = Path(os.environ.get("CONTENTBOT_SERVERS") or _CACHE / "contentbot-servers").resolve()


def installed(name):
    """Returns the server's folder, or None."""
    return SERVERS / name if (SERVERS / name / "installed").exists() else None


def client(url, **options):
    # snac2 drops a request now and then on a connection that is kept open.
    return httpx.Client(base_url=url, headers={"Connection": "close"}, trust_env=False, timeout=60, **options)


@contextmanager
def running(*command, ready_at=None, cwd=None, **variables):
    """Runs a server, from when `ready_at` answers 200 until the block ends. It inherits no proxy and no setting."""
    with tempfile.TemporaryDirectory(prefix="contentbot-server-") as scratch, Path(scratch, "log").open("a+") as log:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd or scratch,
            env={"PATH": os.environ["PATH"], "HOME": scratch, "TMPDIR": scratch, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        try:
            if ready_at:
                wait_until(lambda: process.poll() is not None or _answers(ready_at), START_SECONDS)
                log.seek(0)
                assert process.poll() is None, f"{command[0]} ended:\n{log.read()[-LOG_TAIL_CHARACTERS:]}"
            yield
        finally:
            process.kill()
            process.wait()


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
