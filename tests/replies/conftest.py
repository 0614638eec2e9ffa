import pytest

from tests.support.networks import join_everywhere


@pytest.fixture
def cy(sb, clock, bob):
    """On all three networks, with Bob beside her, who must hear nothing."""
    yield join_everywhere(sb, clock)
    assert bob.chat.messages == bob.told("went back to a backup")
