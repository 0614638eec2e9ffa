import ipaddress
import os
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
import time_machine
from django.db import connection

from contentbot.sandbox import Sandbox
from tenants import gate
from tests.people import Person


def _refuse_other_hosts(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    try:
        is_local = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = False
    if not is_local:
        raise RuntimeError(f"Tests may reach only this machine, not {host}.")


sys.addaudithook(_refuse_other_hosts)


@pytest.fixture(scope="session")
def running_sandbox():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def sb(running_sandbox, settings, transactional_db, tmp_path):
    """The sandbox, empty, with the product pointed at it."""
    running_sandbox.reset()
    for name, value in running_sandbox.environment().items():
        setattr(settings, name, value)
    settings.MEDIA_ROOT = tmp_path / "media"
    yield running_sandbox
    gate.close_idle()
    assert not running_sandbox.crashes


@pytest.fixture
def ada(sb):
    return Person.added(sb, 1001, "ada")


@pytest.fixture
def bob(sb):
    """The second user, whom nothing that Ada does may touch."""
    return Person.added(sb, 2002, "bob")


@pytest.fixture
def clock():
    """Moves the wall clock, for the product and the sandbox alike. It starts on a Wednesday at 10:00 UTC."""
    with time_machine.travel(datetime(2027, 2, 10, 10, tzinfo=UTC)) as traveller:

        class Clock:
            move_to = traveller.move_to

            @staticmethod
            def advance(**amount):
                traveller.shift(timedelta(**amount))

        yield Clock


@pytest.fixture
def process_env(sb, tmp_path):
    """The environment in which another process shares this test's database, media and sandbox."""
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        url = f"sqlite:///{database['NAME']}"
    else:
        login = f"{quote(database['USER'])}:{quote(database['PASSWORD'])}"
        url = f"postgres://{login}@{database['HOST']}:{database['PORT']}/{database['NAME']}"
    return {
        **os.environ,
        **sb.environment(),
        "DJANGO_SETTINGS_MODULE": "contentbot.settings",
        "CONTENTBOT_HOME": str(tmp_path),
        "DATABASE_URL": url,
    }
