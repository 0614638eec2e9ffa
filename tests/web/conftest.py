import pytest

from tests.support.teams import Team
from tests.web.browsing import Browser


@pytest.fixture
def web(ada, bob):
    return Browser(ada.id)


@pytest.fixture
def acme(sb):
    return Team(sb)
