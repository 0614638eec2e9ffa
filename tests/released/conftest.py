import pytest
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command

from contentbot.ops import schema
from tests.released.cast import MADE_AT, Cast, fix_addresses
from tests.support.migrating import keeping_sql
from tests.support.programs import Receiver


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
        server.shutdown()


@pytest.fixture
def cast(sb, receiver, settings, monkeypatch):
    fix_addresses(sb, receiver, settings, monkeypatch)
    return Cast(sb)


@pytest.fixture
def world(release, cast, clock):
    """The time and the networks as the module's `release` left them."""
    clock.move_to(MADE_AT)
    release.put_back(cast)
    with keeping_sql():
        yield
    # Its content types have other ids than those that were replaced.
    ContentType.objects.clear_cache()


@pytest.fixture
def not_upgraded(release, world):
    release.install()
    yield
    if not schema.is_migrated():
        call_command("migrate", verbosity=0)


@pytest.fixture
def upgraded(not_upgraded):
    call_command("migrate", verbosity=0)
