"""A comment is held if its source has gone, whichever network each of them is on."""

import pytest

from publishing.drafts.edit import create_draft
from publishing.schedule.scheduling import schedule
from tenants.connections import Accounts
from tests.support.networks import NETWORKS
from tests.support.people import run_bot


def comment(cy, url, network):
    account = next(each for each in Accounts(cy.tenant).connected if each.network == network)
    draft = create_draft(cy.tenant, [f"Comment {cy.drafts.count()}"], accounts=[account.pk], source_url=url)
    schedule(cy.tenant, draft.pk, draft.revision)
    run_bot()


@pytest.mark.slow
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("source_on", ["bluesky", "mastodon"])
def test_it_goes_while_the_source_is_up_and_is_held_once_that_is_deleted(sb, cy, source_on, network):
    world = getattr(sb, source_on)
    source = world.post(cy.strangers[source_on], "A hot take")
    comment(cy, source.url, network)
    world.delete(source)
    comment(cy, source.url, network)
    assert len(cy.posts_on(network)) == 1 and "is gone" in cy.last.text

    cy.press("Publish")
    assert len(cy.posts_on(network)) == 2


def test_a_server_that_cannot_tell_holds_nothing(sb, cy):
    source = sb.mastodon.post(cy.strangers["mastodon"], "A hot take")
    sb.fail("mastodon", "GET /api/v1/statuses", "error")
    comment(cy, source.url, "bluesky")
    comment(cy, f"{sb.web.url}/@blogger/12345", "bluesky")

    assert len(cy.posts_on("bluesky")) == 2
