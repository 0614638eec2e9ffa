"""A throwaway PostgreSQL on a free loopback port.

`python -m tests.postgres COMMAND...` runs the command with TEST_DATABASE_URL pointing at one.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psycopg

START_SECONDS = 60
# PostgreSQL refuses to run as root.
OWNER = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}


def find_programs():
    """The folder that holds the server's programs, or None. Debian keeps them off the PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in installed), key=lambda path: float(path.parent.name), default=None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    """A context manager. Every setting but `fsync` is PostgreSQL's default, `max_connections` included."""

    def __init__(self, *, fsync=False):
        self._programs = find_programs()
        if not self._programs:
            raise FileNotFoundError("PostgreSQL's server is not installed. On Debian: apt-get install postgresql")
        self._fsync = fsync
        self.port = free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    @property
    def pid(self):
        return self._server.pid

    def __enter__(self):
        with ExitStack() as cleanup:
            self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="contentbot-postgres-")))
            if OWNER:
                shutil.chown(self._folder, OWNER["user"], OWNER["group"])
            options = ("--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
            if self._spawn("initdb", *options).wait():
                raise self._failure()
            self.start()
            cleanup.callback(self.stop)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def start(self):
        durability = () if self._fsync else ("-F",)
        self._server = self._spawn("postgres", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *durability)
        try:
            self._await_connection()
        except BaseException:
            self.stop()
            raise

    def stop(self):
        """Drops every connection and keeps the data."""
        self._server.send_signal(signal.SIGINT)
        self._server.wait()

    def restart(self):
        self.stop()
        self.start()

    def _spawn(self, program, *options):
        with (self._folder / "log").open("a") as log:
            command = [self._programs / program, "-D", self._folder / "data", *options]
            return subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log, **OWNER)

    def _await_connection(self):
        deadline = time.monotonic() + START_SECONDS
        while self._server.poll() is None and time.monotonic() < deadline:
            try:
                return psycopg.connect(self.url).close()
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise self._failure()

    def _failure(self):
        return RuntimeError(f"PostgreSQL did not start:\n{(self._folder / 'log').read_text()}")


def main(command):
    if not command:
        sys.exit("Usage: python -m tests.postgres COMMAND...")
    # Unwinding, unlike the default for these signals, stops the command and the server.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with Postgres() as server:
        return subprocess.call(command, env={**os.environ, "TEST_DATABASE_URL": server.url})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
