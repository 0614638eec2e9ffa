import json
from datetime import time
from decimal import Decimal

import pytest

from contentbot.cron import housekeeping
from contentbot.cron.coordinator import users_with_work
from contentbot.cron.cycle import run_cycle
from publishing.mentions.inboxes import set_wants_mentions
from publishing.models import Mention
from publishing.results.measuring import set_pays_for_numbers
from tenants import users
from tenants.billing import ledger
from tenants.connections import Accounts
from tests.cron.test_progress import STOPS, during_first
from tests.support.networks import NETWORKS
from tests.support.people import command, do, labels, run_bot

READS = {"x": "/mentions", "bluesky": "listNotifications", "mastodon": "/notifications"}


def stored(person):
    return sorted(mention.text.split(maxsplit=1)[1] for mention in Mention.objects.for_chat(person.id))


@pytest.mark.slow
def test_they_arrive_grouped_and_once_and_on_x_only_when_asked_for(sb, cy):
    for network in NETWORKS:
        cy.is_mentioned(network, f"<b>Hello</b> on {network}")
    assert users_with_work() == [cy.id]
    cy.later()

    assert "2 mentions" in cy.last.text and "<b>Hello</b> on bluesky" in cy.last.text and sb.x.bill(cy.x) == 0
    do(cy, ">/mentions", "Turn mentions on or off", "Turn on @cy on X · $0.015")
    cy.is_mentioned("x", "Now you hear me")
    cy.later()
    cy.later()

    headings = [message.text.split("\n")[0] for message in cy.told("💬")]
    assert headings == ["💬 2 mentions", "💬 2 unanswered mentions", "💬 1 mention"]
    assert "@xena" in cy.last.text and sb.x.bill(cy.x) == ledger.total(ledger.this_month(cy.id)) == Decimal("0.015")
    assert not cy.drafts and not sb.gemini.prompts and not any(map(cy.posts_on, NETWORKS))


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.slow
def test_a_backlog_survives_an_outage_between_its_pages(sb, cy, network):
    cy.hear_x()
    getattr(sb, network).max_page = 2
    for number in range(13):
        cy.is_mentioned(network, f"{number:02}")
    sb.fail(network, READS[network], "error", skip=1)

    assert cy.later()["mentions"]["status"] == "failed"
    cy.is_mentioned(network, "13")
    for _ in range(3):
        cy.later()

    assert stored(cy) == [f"{number:02}" for number in range(14)]
    assert sum(int(message.text.split()[1]) for message in cy.told("💬")) == 14


@pytest.mark.slow
def test_they_wait_for_quiet_hours_and_a_pause_to_end(sb, cy):
    cy.tenant.change(quiet_from=time(11), quiet_until=time(12))
    cy.is_mentioned("bluesky", "Just before")
    run_cycle(cy.id)
    cy.clock.advance(hours=1)
    run_bot()
    cy.is_mentioned("mastodon", "In the quiet")
    cy.later()
    cy.say("/pause")
    cy.is_mentioned("bluesky", "In the pause")
    cy.later(hours=1)
    assert not cy.told("💬") and len(stored(cy)) == 2

    cy.say("/resume")
    cy.later()

    assert len(cy.told("💬")) == 1 and "3 mentions" in cy.last.text


@pytest.mark.slow
def test_strangers_cannot_spend_more_than_the_budget_and_the_rest_wait(sb, cy):
    cy.hear_x()
    cy.tenant.change(budget="0.08")
    for number in range(25):
        cy.is_mentioned("x", f"{number:02}")
    for _ in range(3):
        cy.later(hours=2)
    cy.later(hours=2)

    assert len(stored(cy)) == 5 and sb.x.bill(cy.x) <= Decimal("0.08") and len(cy.told("does not cover them")) == 1
    cy.tenant.change(budget="1")
    cy.later()
    assert len(stored(cy)) == 10
    for _ in range(2):
        cy.later(days=1)
    assert len(stored(cy)) == 25


@pytest.mark.slow
def test_a_login_without_the_scope_is_told_of_once_and_hides_no_other_account(sb, cy):
    cy.connect_mastodon("read:accounts write:statuses")
    cy.is_mentioned("mastodon", "Kept for later")
    cy.is_mentioned("bluesky", "Heard")
    cy.later()
    cy.later()
    assert len(cy.told("allow read:notifications")) == 1 and stored(cy) == ["Heard"]

    cy.connect_mastodon()
    cy.later()

    assert "Kept for later" in cy.last.text


@pytest.mark.slow
def test_a_crash_is_told_once_and_again_when_it_is_over_and_hides_no_other_account(sb, cy, monkeypatch):
    cy.is_mentioned("bluesky", "Kept for later")
    cy.is_mentioned("mastodon", "Heard")
    with monkeypatch.context() as broken:
        broken.setattr("publishing.networks.bluesky.mentions._notification", lambda _: 1 / 0)
        for _ in range(4):
            cy.later(hours=2)
    assert len(cy.told("ZeroDivisionError")) == 1 and stored(cy) == ["Heard"]

    cy.later()
    cy.later()

    assert len(cy.told("I am reading the mentions of @cy.test")) == 1 and "Kept for later" in cy.last.text


def test_a_private_one_is_shown_but_never_answered_in_public(sb, cy):
    cy.is_mentioned("mastodon", "Between us", visibility="direct")
    cy.later()
    message = cy.last

    assert "not public" in message.text and labels(message) == ["1 Open"]
    assert "not public" in cy.reply(message, "My secret").text and not cy.drafts


@pytest.mark.slow
def test_they_are_exported_and_then_purged_without_becoming_news_again(sb, cy, settings):
    cy.is_mentioned("bluesky", "Remember me")
    cy.later()
    cy.say("/export")
    profile = json.loads(cy.last.media.data)
    assert [mention["text"] for mention in profile["mentions"]] == ["@cy.test Remember me"]

    cy.clock.advance(days=settings.RETENTION_DAYS + 1)
    housekeeping.tidy()
    cy.later()

    assert len(cy.told("💬")) == 1 and Mention.objects.for_chat(cy.id).get().text == ""


@pytest.mark.slow
def test_after_a_restore_none_is_lost_and_the_user_is_warned_of_repeats(sb, cy, tmp_path):
    command("backup", tmp_path / "backup.zip")
    cy.is_mentioned("bluesky", "Told already")
    cy.later()
    cy.is_mentioned("bluesky", "While it was down")

    command("restore", tmp_path / "backup.zip", "--replace")
    cy.later()

    warning, mentions = cy.chat.messages[-2:]
    assert "will come again" in warning.text and "2 mentions" in mentions.text


def test_turned_off_they_stay_off_and_cost_no_cycle(sb, cy):
    do(cy, ">/mentions", "Turn off @cy.test", "Turn off @cy@")
    cy.connect_mastodon()

    assert users_with_work() == []


CHANGES_OF_MIND = {
    **STOPS,
    "lower the budget": lambda tenant: users.set_budget(tenant, "0"),
    "turn them off": lambda tenant: (
        set_wants_mentions(tenant, Accounts(tenant).connected[0].pk, is_on=False),
        set_pays_for_numbers(tenant, is_on=False),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES_OF_MIND)
def test_a_change_of_mind_in_mid_cycle_buys_no_mentions_and_no_numbers(sb, cy, caplog, change):
    cy.hear_x()
    cy.schedule("Hello")
    run_bot()
    cy.is_mentioned("x", "Hello to you")
    during_first(sb, "bluesky", lambda: CHANGES_OF_MIND[change](cy.tenant))

    steps = cy.later(hours=25)

    assert not sb.calls("x") and not any(step["error"] for step in steps.values()) and "Traceback" not in caplog.text
