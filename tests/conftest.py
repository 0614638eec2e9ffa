import gc
import ipaddress
import os
import re
import sys
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from contentbot.sandbox import Sandbox
from contentbot.serving import looking
from tenants.runtime import db_pool
from tests.support import specs
from tests.support.clock import travelling
from tests.support.database import empty_tables, own_database
from tests.support.people import Person, run_bot
from tests.support.processes import shared_environment

# Migrations, backups, and processes that share one file.
DIFFERENT_ON_SQLITE = r"/released/|/serving/|backup"
# Locks and races, sums and searches, and values that only PostgreSQL refuses.
DIFFERENT_ON_POSTGRES = r"/(admin|api|cron|ops|serving|tenants)/|exactly_once|crashes|fairness|search|saving|review"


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
# By default the collector walks Django, the SDKs and every collected test far too often.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The marks by which the Makefile shares the tests out between SQLite and PostgreSQL."""
    for item in items:
        if "django_db_setup" in item.fixturenames or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)
        path = item.nodeid.partition("::")[0]
        if re.search(DIFFERENT_ON_SQLITE, path):
            item.add_marker(pytest.mark.sqlite)
        if re.search(DIFFERENT_ON_POSTGRES, path):
            item.add_marker(pytest.mark.postgres)


def pytest_configure():
    if os.environ.get("CONTENTBOT_SPECS") and not specs.FOLDER.is_dir():
        raise pytest.UsageError(f"CONTENTBOT_SPECS names {specs.FOLDER}, which is not a folder.")


def pytest_terminal_summary(terminalreporter):
    if not specs.FOLDER.is_dir():
        terminalreporter.write_line(specs.NOT_CHECKED, yellow=True)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    with ExitStack() as cleanup:
        with django_db_blocker.unblock():
            cleanup.enter_context(own_database())
        yield


@pytest.fixture
def transactional_db(django_db_setup, django_db_blocker):
    """In place of pytest-django's, which takes longer to rebuild the permissions than most tests take to run."""
    with django_db_blocker.unblock():
        yield
        empty_tables()


@pytest.fixture
def database(transactional_db):
    """Really committed to, so that other threads and processes see it."""


@pytest.fixture(scope="session")
def running_sandbox():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def sb(running_sandbox, settings, database, tmp_path):
    """The sandbox, empty, with the product pointed at it. What it was sent must agree with the specifications."""
    running_sandbox.reset()
    for name, value in running_sandbox.settings().items():
        setattr(settings, name, value)
    settings.MEDIA_ROOT = tmp_path / "media"
    yield running_sandbox
    db_pool.close_idle()
    assert not running_sandbox.crashes
    if specs.FOLDER.is_dir():
        specs.check_new_shapes(running_sandbox.requests)


@pytest.fixture
def ada(sb):
    return Person.added(sb, 1001, "ada")


@pytest.fixture
def bob(sb):
    """The second user, whom nothing that Ada does may touch."""
    return Person.added(sb, 2002, "bob")


@pytest.fixture
def clock():
    """It starts on a Wednesday at 10:00 UTC."""
    with travelling(datetime(2027, 2, 10, 10, tzinfo=UTC)) as clock:
        yield clock


@pytest.fixture
def wait(clock):
    """Lets time pass, and the bot do whatever has become due."""

    def wait(**amount):
        clock.advance(**amount)
        run_bot(ticks=looking.SELDOM)

    return wait


@pytest.fixture
def process_env(sb, tmp_path):
    return shared_environment(sb, tmp_path)
