"""What is one account's own in a post for several: its time, its words, its limits and its card."""

import pytest
from django.core.management import CommandError

from contentbot.bot.outbox import cards
from publishing.accounts import addressing
from publishing.drafts import edit
from publishing.drafts.selection import find
from tenants.models import Notice
from tests.support.accounts import Elsewhere
from tests.support.media_samples import jpeg, mp4
from tests.support.people import do, key_lines, labels, run_bot
from tests.support.writers import Writer


@pytest.fixture
def elsewhere(ada, bob, clock):
    yield Elsewhere(ada)
    assert (bob.posted, bob.chat.messages) == ([], [])


@pytest.fixture
def cy(sb, bob):
    """She has only Mastodon, a model and HeyGen."""
    cy = Writer(sb, 3003, "cy")
    cy.run("add_user", stdin=key_lines({"GEMINI_API_KEY": cy.gemini_key, "HEYGEN_API_KEY": cy.heygen_key}))
    cy.account = sb.mastodon.add_user("cy")
    cy.connect()
    return cy


@pytest.mark.slow
def test_the_week_shows_a_post_at_each_of_its_times(ada, elsewhere):
    do(ada, ">Doors open", "+ Bluesky", "Schedule", ">fri 10am", "Bluesky ›", "Reschedule", ">sat 11am")

    friday, saturday = ada.say("/queue").text.split("Fri 12")[1].split("Sat 13")

    assert "10:00 Doors open · X" in friday and "11:00 Doors open · Bluesky" in saturday
    assert "1 post scheduled" in ada.last.text


@pytest.mark.slow
def test_undo_takes_back_a_switch_and_leaves_the_edit_before_it(ada, elsewhere):
    card = do(ada, ">First", "+ Bluesky", "Edit", ">Second", "✓ X", "Undo")

    assert "Draft for X, Bluesky" in card.text and "Second" in card.text
    ada.press("Redo", card)
    assert "Draft for @ada.bsky.social on Bluesky" in card.text


@pytest.mark.slow
@pytest.mark.parametrize("steps", [("Publish",), ("Next slot", "Mastodon ›", "Edit", ">For Mastodon!", "Publish now")])
def test_the_receipt_and_post_again_have_the_words_that_each_account_got(sb, ada, elsewhere, wait, steps):
    sb.x.refuses_duplicates = False
    card = do(ada, ">For all", "+ Mastodon", "Accounts")
    ada.chat.press_data(card.rows[2][1].data, card.id)
    run_bot()
    do(ada, "Own text", ">For Mastodon", *steps)
    wait(hours=3, minutes=1)
    (got,) = elsewhere.posted[1]

    receipt = do(ada, ">/posts", "1")
    assert got.startswith("For Mastodon") and got in receipt.text and "For all" in receipt.text
    assert got in ada.press("Post again").text
    ada.press("Publish")

    assert (ada.posted, elsewhere.posted[1]) == (["For all"] * 2, [got] * 2)


def test_a_caption_and_a_rewrite_have_the_room_that_the_users_own_account_has(sb, cy):
    cy.run("add_video", "--script", "Hello", "--text", "word " * 79 + "last")
    with pytest.raises(CommandError, match="as Mastodon counts them, and the limit is 500"):
        cy.run("add_video", "--script", "Hello", "--text", "word " * 101)

    do(cy, ">A short note", "Rewrite", "Warmer")

    assert sb.gemini.prompts[-1].data["max_characters"] == 500


@pytest.mark.slow
def test_a_video_is_too_long_only_for_an_account_that_says_so(ada, elsewhere, tmp_path):
    (clip := tmp_path / "clip.mp4").write_bytes(mp4(seconds=200))
    with pytest.raises(CommandError, match="200 seconds, and the limit on X is 140"):
        ada.schedule("Watch", options=("--to=x", "--to=mastodon", "--media", clip))

    ada.schedule("Watch", options=("--to=mastodon", "--media", clip))
    run_bot()

    assert [len(post.media) for post in elsewhere.toots] == [1]


@pytest.mark.slow
@pytest.mark.parametrize("change", ["edit", "switch off"])
def test_a_change_that_overtakes_one_accounts_card_leaves_it_true(ada, elsewhere, monkeypatch, wait, change):
    whole = do(ada, ">First", "+ Bluesky", "Next slot", "More")
    note_sent = cards.note_sent

    def change_first(notice, message, message_id):
        monkeypatch.setattr(cards, "note_sent", note_sent)
        draft = ada.drafts.get()
        edit.edit_part(ada.id, draft.pk, None, position=0, text="Second")
        if change == "switch off":
            to = [ada.deliveries.first().connection_id]
            addressing.choose_accounts(ada.tenant, draft.pk, draft.revision + 1, connection_ids=to)
        note_sent(notice, message, message_id)

    monkeypatch.setattr(cards, "note_sent", change_first)
    one = ada.press("Bluesky ›", whole)

    assert "Changed since you scheduled it" in one.text and "Second" in one.text
    ada.press("Delete", whole)
    assert "Deleted" in one.text and not any(label.startswith("Publish") for label in labels(one))
    assert not Notice.objects.for_chat(ada.id).exclude(status="sent").exists()
    wait(hours=4)
    assert (ada.posted, elsewhere.posted) == ([], ([], []))


@pytest.mark.slow
def test_an_answer_on_one_accounts_card_is_no_consent_for_the_others(ada, elsewhere, wait):
    whole = do(ada, ">First", "+ Bluesky", "Next slot")
    one = ada.press("Bluesky ›")
    ada.press("Edit", whole)
    ada.say("Second")

    ada.press("Publish now", one)
    wait(hours=4)

    assert (ada.posted, elsewhere.posted) == ([], (["Second"], []))
    do(ada, ">/drafts", "Second", "Publish now")
    assert (ada.posted, elsewhere.posted) == (["Second"], (["Second"], []))


@pytest.mark.slow
def test_an_answer_for_all_leaves_out_an_account_that_was_changed_since(ada, elsewhere):
    do(ada, ">First", "+ Bluesky", "Next slot", "Edit", ">Second")
    for_all = ada.chat.button("Publish now")[1].data
    edit.edit_part(ada.id, ada.deliveries.last().number, None, position=0, text="Unseen")

    ada.chat.press_data(for_all)
    run_bot()

    assert (ada.posted, elsewhere.posted) == (["Second"], ([], []))


@pytest.mark.slow
def test_one_accounts_alt_text_and_its_undo_leave_the_others_file_alone(ada, elsewhere):
    do(ada, jpeg(), "+ Bluesky", "Next slot", "Bluesky ›", "Edit", "Alt text 1", ">A cat")

    def alt_texts():
        return [variant.pieces[0].media[0].alt_text for variant in find(ada.id, ada.drafts.get().pk).variants()]

    assert alt_texts() == ["", "A cat"]
    ada.press("Undo")
    assert alt_texts() == ["", ""] and not ada.deliveries.last().own_files


@pytest.mark.slow
def test_another_user_cannot_reach_a_delivery_by_its_number(ada, bob, clock):
    Elsewhere(ada, ["bluesky"])
    do(ada, ">Hers", "+ Bluesky", "Next slot", "Bluesky ›")

    bob.chat.press_data(ada.chat.button("Publish now")[1].data)
    run_bot()

    assert "no longer here" in bob.last.text and {each.status for each in ada.deliveries} == {"scheduled"}
