import pytest

from tenants.models import Notice
from tests.support.teams import Team


@pytest.fixture
def acme(sb, clock):
    yield Team(sb)
    assert not Notice.unscoped.filter(kind__in=["crashed", "undeliverable", "unreadable_update"]).exists()
