"""What is one tap away on a card: its eight buttons, sets of accounts, and days and times."""

from datetime import UTC, datetime

import pytest

from publishing.accounts.connecting import add_account
from tests.support.accounts import Elsewhere
from tests.support.people import do, labels, run_bot


@pytest.fixture
def elsewhere(ada, bob, clock):
    yield Elsewhere(ada)
    assert bob.posted == []


@pytest.mark.slow
def test_a_comment_for_three_networks_has_eight_buttons_and_the_rest_under_more(sb, ada, elsewhere):
    source = sb.x.post(sb.x.add_user("nasa"), "@ada We landed")

    card = do(ada, f">{source.url}", "+ Bluesky", "+ Mastodon")

    assert [label.partition(" · ")[0] for label in labels(card)] == [
        *("Accounts", "Publish", "Next slot", "Schedule", "Edit", "Undo", "Delete", "More")
    ]
    assert {"Reply", "Rewrite", "Other angles", "Open in X · free", "‹ Back"} < set(labels(ada.press("More")))


@pytest.mark.slow
def test_a_card_stays_short_however_many_accounts_it_has(ada, clock, wait):
    for number in range(9):
        add_account(ada.id, "x_by_hand", {"HANDLE": f"ada{number}"})
    ada.schedule("Hello", at="in 1h", options=[f"--to=x_by_hand:ada{number}" for number in range(9)])

    card = do(ada, ">/queue", "Hello")

    assert len(card.buttons) <= 8 and {"Publish now", "Reschedule", "Edit"} < set(labels(card))
    assert "as @ada8" in ada.press("@ada8 ›").text


@pytest.mark.slow
def test_sets_switch_in_one_tap_and_only_a_chosen_default_is_inherited(ada, bob, elsewhere):
    do(ada, ">Launch", "Accounts", "+ Bluesky", "+ Mastodon", "✓ X", "Name this set", ">Our <company>")
    note = ada.say("A personal note")
    assert "Draft for @ada on X\n" in note.text and len(note.buttons) == 8

    bob.chat.press_data(ada.chat.button("⇄ Our <company>", note)[1].data)
    ada.chat.press("⇄ Our <company>", note)
    run_bot()
    assert "Draft for Bluesky, Mastodon · Our <company>" in note.text and "no longer here" in bob.last.text

    do(ada, "Accounts", "Make default", ">/settings", "Where you post", "Default and sets", "Our <company> ›")
    do(ada, "✓ Mastodon", ">By default", "Publish")
    assert (ada.posted, elsewhere.posted) == ([], (["By default"], []))


@pytest.mark.slow
def test_a_set_needs_a_name_of_its_own_and_an_account(ada, elsewhere):
    do(ada, ">/settings", "Where you post", "Default and sets")
    assert "would leave no account" in ada.press("✓ X").text
    do(ada, "New set", ">Work", "+ Bluesky", "‹ Back", "New set")

    assert "Another set has that name" in ada.say("WORK").text and "limit is 30" in ada.say("w" * 31).text
    ada.say("Empty")
    do(ada, ">/settings", "Where you post", "on Bluesky", "Disconnect", "Yes")

    assert not any("⇄" in label for label in labels(ada.say("Hello")))


@pytest.mark.slow
def test_a_time_is_chosen_with_buttons_alone_and_the_queue_names_the_accounts(ada, elsewhere):
    ada.tenant.change(timezone="Europe/Berlin")
    do(ada, ">Spring", "+ Mastodon", "Schedule")
    assert labels(ada.press("Today"))[:4] == ["★ 13:00", "★ 17:00", "12:00", "13:00"]

    card = do(ada, "Another day", *["Later ›"] * 6, "Sun 28 Mar", "…:30")
    assert "02:30" not in labels(card)
    ada.press("09:30")

    assert ada.drafts.get().scheduled_at == datetime(2027, 3, 28, 7, 30, tzinfo=UTC)
    assert "Sun 28 Mar, 09:30 Spring · X, Mastodon" in ada.say("/queue").text
