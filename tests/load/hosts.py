"""The hosts of a soak. Two share nothing but PostgreSQL and a bucket."""

import logging
import os
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil
from django.conf import settings
from django.core.files.storage import default_storage
from django.test import override_settings

from contentbot.environment import media_storage

# Each calls the sandbox by its own name for loopback, so that the sandbox's records tell them apart.
NAMES = ("127.0.0.1", "localhost")
WORK = {"posts": ("x", "POST /2/tweets$"), "reads": ("x", "GET /2/users/.*/tweets"), "messages": ("telegram", "/send")}


class Hosts:
    def __init__(self, sb, serves):
        self.sb, self.serves = sb, serves
        self._alive = dict(serves)

    def workers(self):
        return [each for serve in self._alive.values() for each in serve.family() if each.pid != serve.process.pid]

    def kill_one_for_good(self):
        """The one that polls Telegram, whose loss is the worse."""
        serve = self._alive.pop(_host_of(self.sb.calls("telegram", "/getUpdates")[-1]))
        while family := serve.family():
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def work_done(self):
        return {kind: Counter(map(_host_of, self.sb.calls(*call))) for kind, call in WORK.items()}

    def idle(self):
        """Not by their reads: one task may hold all the users of a cycle."""
        done = self.work_done()
        return ((name, kind) for name in self.serves for kind in ("posts", "messages") if not done[kind][name])


@contextmanager
def hosts(staged, how_many, **overrides):
    with ExitStack() as stack:
        if how_many > 1:
            overrides |= stack.enter_context(_bucket())
        serves = {}
        for name in NAMES[:how_many]:
            (home := Path(staged.home, name)).mkdir()
            addresses = staged.sb.environment()
            own = {key: addresses[key].replace(NAMES[0], name) for key in ("X_API_URL", "TELEGRAM_API_URL")}
            serves[name] = stack.enter_context(staged.serving(**overrides, **own, CONTENTBOT_HOME=str(home)))
        yield Hosts(staged.sb, serves)


@contextmanager
def _bucket():
    """This process stores its media there too. Yields the settings."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(NAMES[0], 0, verbose=False)
    server.start()
    variables = {
        "S3_BUCKET": "soak",
        "S3_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "S3_ACCESS_KEY": "dummy",
        "S3_SECRET_KEY": "dummy",
        "S3_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    try:
        with (
            mock.patch.dict(os.environ, variables),
            override_settings(STORAGES=settings.STORAGES | {"default": media_storage()}),
        ):
            default_storage.bucket.create()
            yield variables
    finally:
        server.stop()


def _host_of(request):
    return request.headers["host"].partition(":")[0]
