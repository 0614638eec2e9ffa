import gc
import ipaddress
import sys
from datetime import UTC, datetime
from functools import partial

import pytest
from django.db import connection, transaction

from contentbot.cron import schedule
from contentbot.sandbox import Sandbox
from contentbot.serving import loop
from tenants import gate
from tests.clock import travelling
from tests.database import copy_or_migrate
from tests.people import Person, run_bot
from tests.processes import shared_environment
from tests.specs import check_new_shapes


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


@pytest.fixture(scope="session")
def django_db_setup(request, django_test_environment, django_db_modify_db_settings, django_db_blocker):
    migrate = partial(request.getfixturevalue, "django_db_setup")
    if connection.vendor == "sqlite":
        with django_db_blocker.unblock():
            copy_or_migrate(request.config.cache.mkdir("database"), migrate)
    else:
        migrate()


@pytest.fixture
def transactional_db(django_db_setup, django_db_blocker):
    """In place of pytest-django's, which takes longer to rebuild the permissions than most tests take to run."""
    with django_db_blocker.unblock():
        yield
        connection.close_if_unusable_or_obsolete()
        kept = {"auth_permission", "django_content_type", "django_migrations"}
        with transaction.atomic(), connection.cursor() as cursor:
            for table in set(connection.introspection.table_names()) - kept:
                cursor.execute(f"DELETE FROM {table}")
        schedule.install()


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
    gate.close_idle()
    assert not running_sandbox.crashes
    check_new_shapes(running_sandbox.requests)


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
        run_bot(ticks=loop.SELDOM)

    return wait


@pytest.fixture
def process_env(sb, tmp_path):
    return shared_environment(sb, tmp_path)
