import pytest

from tests.support.writers import Writer


@pytest.fixture
def cy(sb, bob):
    """She has an account on the sandbox's Mastodon and none on X. Set the server's switches, then `connect` her."""
    cy = Writer.joined(sb, 3003, "cy")
    cy.account = sb.mastodon.add_user("cy")
    yield cy
    assert (bob.posted, bob.chat.messages) == ([], [])
