"""The accounts that a user posts to, in onboarding and /settings."""

import re

import pytest

from tests.support.accounts import Elsewhere
from tests.support.people import Person, command, do, key_lines, labels, run_bot


@pytest.mark.slow
def test_a_second_x_account_is_added_and_new_keys_for_the_first_renew_it(sb, ada, bob):
    work = sb.x.add_user("work")
    assert "You have 2 accounts" in ada.say(key_lines(sb.x.issue_keys(work).as_env())).text
    ada.x_keys.revoked = True
    assert "as @ada.\nYou have 2 accounts" in ada.say(key_lines(sb.x.issue_keys(ada.x).as_env())).text

    do(ada, ">Mine", "Publish", ">Ours", "+ X @work", "✓ X @ada", "Publish")

    assert (ada.posted, [post.text for post in sb.x.posts_by(work)]) == (["Mine"], ["Ours"])
    assert ada.tenant.x_reader.handle == "ada" and "@work" not in str(labels(do(bob, ">/settings", "Where you post")))


@pytest.mark.slow
def test_disconnecting_says_what_becomes_of_the_queue(ada, bob, wait):
    elsewhere = Elsewhere(ada)
    do(ada, ">Later", "+ Bluesky", "Next slot")

    assert "1 scheduled post will go back" in do(ada, ">/settings", "Where you post", "on Bluesky", "Disconnect").text
    bob.chat.press_data(ada.last.buttons[0].data)
    assert "1 scheduled post went back" in ada.press("Yes, disconnect").text
    wait(hours=4)

    assert (ada.posted, elsewhere.posted) == (["Later"], ([], [])) and "no longer here" in bob.last.text
    assert labels(ada.say("/drafts")) == ["Later"]
    assert "Bluesky @ada.bsky.social: not scheduled" in ada.press("Later").text


@pytest.mark.slow
def test_an_account_has_its_own_slots_and_voice(sb, ada, clock):
    Elsewhere(ada)
    do(ada, ">/settings", "Where you post", "on Bluesky", "Slots", ">daily 8:30", "8:30pm", "Voice", ">Breezy")

    card = do(ada, ">Hello", "+ Bluesky", "Next slot")
    assert "X: Wed 10 Feb, 13:00" in card.text and "Bluesky: Wed 10 Feb, 20:30" in card.text

    do(ada, "Bluesky ›", "Rewrite", "Warmer")
    assert "Breezy" in str(sb.gemini.prompts[-1])


@pytest.mark.slow
def test_a_newcomer_posts_on_x_by_hand(sb, settings, wait):
    settings.SIGNUP = "open"
    cy = Person(sb, 3003, "cy")
    do(cy, ">/start", "Skip", "Skip", "Skip", "X by hand", ">@cy")
    assert "Where are you?" in cy.last.text
    do(cy, ">/cancel", ">First <part>", "Edit", "Add a part", ">Second part", "Next slot")

    wait(hours=3, minutes=1)

    card = cy.last
    assert "Time to post this yourself" in card.text and "First%20%3Cpart%3E" in cy.chat.button("Open in X")[1].url
    assert [entity["type"] for entity in card.content.entities].count("pre") == 2
    assert "Published" in cy.press("Posted").text and not sb.calls("x")


@pytest.mark.slow
def test_a_user_with_only_bluesky_never_hears_of_x(sb, bob, wait):
    cy = Person(sb, 3003, "cy")
    command("add_user", cy.id)
    elsewhere = Elsewhere(cy, ["bluesky"])
    do(cy, ">Hello", "Publish", "Take down", "Yes", ">" + "Far too long. " * 30, "Split", "Next slot", "Edit", "1")
    do(cy, ">Changed", *(f">/{name}" for name in ("drafts", "queue", "status", "settings", "spend", "voice", "help")))
    cy.chat.send_document(b"text,time\nA row,2027-03-04 09:00\n", "posts.csv")
    run_bot()
    for number in range(4):
        cy.schedule(f"Late {number}", at="in 1h")
    wait(hours=4)
    sb.bluesky.revoke_app_passwords(elsewhere.bluesky)
    do(cy, "Publish all now")

    assert cy.told("4 drafts will go out")
    for message in cy.chat.transcript:
        assert not re.search(r"\bX\b|x\.com|@(?!cy\.bsky)", f"{message.text} {message.buttons}"), message
