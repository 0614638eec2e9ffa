"""The product as real processes, for the tests and the benchmark."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
from django.db import connection

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 60
LOG_TAIL_CHARACTERS = 20_000


def wait_until(condition, seconds=PATIENCE_SECONDS):
    """Returns the condition's first true value."""
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > give_up_at:
            raise TimeoutError(f"{condition.__qualname__} was still {value!r} after {seconds} s")
        time.sleep(0.1)
    return value


def shared_environment(sandbox, home):
    """The environment in which another process shares this one's database and sandbox, and the media in `home`."""
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        url = f"sqlite:///{database['NAME']}"
    else:
        login = f"{quote(database['USER'])}:{quote(database['PASSWORD'])}"
        url = f"postgres://{login}@{database['HOST']}:{database['PORT']}/{database['NAME']}"
    return {
        **os.environ,
        **sandbox.environment(),
        "DJANGO_SETTINGS_MODULE": "contentbot.settings",
        "CONTENTBOT_HOME": str(home),
        "DATABASE_URL": url,
    }


def still_running(processes):
    running = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running


class Running:
    """A command, in a session of its own as if in another terminal. Leaving the block kills whatever is left of it."""

    def __init__(self, *args, env, cwd=ROOT):
        self._folder = tempfile.TemporaryDirectory(prefix="contentbot-output-")
        self._stdout, self._stderr = Path(self._folder.name, "stdout"), Path(self._folder.name, "stderr")
        with self._stdout.open("a") as stdout, self._stderr.open("a") as stderr:
            self.process = subprocess.Popen(
                [sys.executable, ROOT / "manage.py", *map(str, args)],
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        while family := self.family():
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        if exc_info[0]:
            print(self.printed, self.log[-LOG_TAIL_CHARACTERS:], sep="\n")
        self._folder.cleanup()

    @property
    def printed(self):
        return self._stdout.read_text()

    @property
    def log(self):
        return self._stderr.read_text()

    def await_printed(self, pattern):
        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.printed)
            assert match or not has_ended, f"It ended without printing {pattern}:\n{self.printed}\n{self.log}"
            return match

        return wait_until(found)

    def family(self):
        """Every live process that it started, orphans too, and itself."""
        members = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.NoSuchProcess):
                if os.getsid(pid) == self.process.pid:
                    members.append(psutil.Process(pid))
        return still_running(members)

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def megabytes(self):
        """PSS, which counts a shared page once."""
        return sum(process.memory_full_info().pss for process in self.family()) / 2**20

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:4]) for process in self.family())


class Serve(Running):
    def __init__(self, *args, **options):
        super().__init__("serve", "--port", 0, *args, **options)
        self._client = httpx.Client(trust_env=False, verify=False, timeout=PATIENCE_SECONDS)

    def __exit__(self, *exc_info):
        self._client.close()
        super().__exit__(*exc_info)

    @property
    def url(self):
        return self.await_printed(r"(http://\S+)/admin/")[1]

    def get(self, path, **options):
        return self._client.get(self.url + path, **options)

    def await_health(self):
        wait_until(lambda: self.get("/healthz").status_code == 200)

    def pids(self, part):
        """Of each start of this part. Its other processes are in the group of that id."""
        return [int(pid) for pid in re.findall(rf"part={part} started pid=(\d+)", self.log)]
