"""One card, one queue entry and one receipt for a post that goes to several accounts."""

import pytest
from django.utils import timezone

from contentbot.bot.outbox.notices import deliver_for_a_while
from contentbot.cron.due import due_lines, publish_line
from contentbot.ops.backups.resuming import make_safe_to_resume
from publishing.accounts import addressing
from publishing.drafts import actions, deleting, edit, reposting
from publishing.drafts.selection import find
from publishing.schedule import scheduling
from tests.support.accounts import Elsewhere
from tests.support.media_samples import jpeg
from tests.support.people import do, labels, run_bot

ALL = ("+ Bluesky", "+ Mastodon")
LONG = ("A sentence that takes some room. " * 12).strip()


@pytest.fixture
def elsewhere(ada, bob, clock):
    bobs = Elsewhere(bob)
    yield Elsewhere(ada)
    assert (bob.posted, bobs.posted) == ([], ([], []))


def links(message):
    return [entity["url"] for entity in message.content.entities if "url" in entity]


@pytest.mark.slow
def test_the_same_text_is_shown_once_and_the_next_draft_starts_afresh(ada, bob, elsewhere):
    card = do(ada, ">Hello", *ALL)
    assert card.text.count("Hello") == 1 and "X 5/280 · Bluesky 5/300 · Mastodon 5/500" in card.text
    assert "X $0.015 · the rest free" in card.text

    ada.press("Publish · $0.015")

    assert ada.chat.messages == [card] and "Published" in card.text and len(links(card)) == 3
    assert (ada.posted, elsewhere.posted) == (["Hello"], (["Hello"], ["Hello"]))
    assert "Draft for @ada on X\n" in ada.say("Next").text


@pytest.mark.slow
def test_the_card_shows_exactly_what_each_account_gets(ada, elsewhere):
    shown = do(ada, f">Thanks @nasa. {LONG}", *ALL).text
    ada.press("Publish")

    on_bluesky, on_mastodon = elsewhere.posted
    assert [len(each) for each in (ada.posted, on_bluesky, on_mastodon)] == [2, 2, 1]
    assert all(text in shown for text in ada.posted + on_bluesky + on_mastodon)
    assert "@nasa" in ada.posted[0] and "@" not in on_bluesky[0] + on_mastodon[0] and "No @ before nasa" in shown


@pytest.mark.slow
def test_one_account_has_its_own_text_and_options(ada, elsewhere):
    def tailor(*steps):
        menu = ada.press("Accounts")
        ada.chat.press_data(menu.rows[2][1].data, menu.id)
        run_bot()
        return do(ada, *steps)

    do(ada, ">For all", *ALL)
    tailor("Own text", ">One\n---\nTwo")
    tailor("Unlisted")
    assert "such as en" in tailor("Language", ">Portuguese, please").text
    ada.say("pt")
    card = tailor("Content warning", ">Spoilers")
    assert "Visibility: unlisted · Content warning: Spoilers · Language: pt" in card.text

    ada.press("Publish")

    assert (ada.posted, elsewhere.posted) == (["For all"], (["For all"], ["One", "Two"]))
    assert {(post.visibility, post.warning, post.language) for post in elsewhere.toots} == {
        ("unlisted", "Spoilers", "pt")
    }


@pytest.mark.slow
def test_a_button_from_before_a_toggle_publishes_nothing(ada, elsewhere):
    card = ada.say("Hello")
    publish = ada.chat.button("Publish")[1].data
    ada.press("+ Bluesky")

    ada.chat.press_data(publish, card.id)
    run_bot()

    assert "out of date" in card.text and (ada.posted, elsewhere.posted) == ([], ([], []))


@pytest.mark.slow
def test_one_accounts_delay_hides_nothing_and_the_receipt_catches_up(sb, ada, elsewhere, wait):
    card = do(ada, ">Hello", *ALL)
    with sb.offline("mastodon"):
        ada.press("Publish")
        assert "Published on 2 of 3" in card.text and "Mastodon: delayed" in card.text and len(links(card)) == 2
        assert len(labels(ada.say("/queue"))) == 3

    wait(minutes=3)

    assert len(links(card)) == 3 and len(ada.told("Published")) == 1 and elsewhere.posted == (["Hello"], ["Hello"])


@pytest.mark.slow
@pytest.mark.parametrize("with_picture", [True, False])
def test_a_receipt_that_is_sent_before_a_delay_still_ends_in_every_link(sb, ada, elsewhere, wait, clock, with_picture):
    if with_picture:
        ada.chat.send_photo(jpeg(), caption="Hello")
        run_bot()
    else:
        ada.say("\n---\n".join(f"{number} {LONG[:270]}" for number in range(15)))
    do(ada, *ALL, "Schedule", ">in 5h")
    clock.advance(hours=5, minutes=1)
    for line in due_lines("x"):
        publish_line(line)
    deliver_for_a_while(ada.id)
    with sb.offline("mastodon"):
        run_bot()

    wait(minutes=3)

    assert all(elsewhere.posted) and len(links(ada.told("Published")[-1])) == 3


@pytest.mark.slow
def test_a_refusal_has_its_reason_and_is_mended_for_that_account_alone(sb, ada, elsewhere):
    sb.x.post(ada.x, "Hello")
    receipt = do(ada, ">Hello", *ALL, "Publish")
    assert "2 of 3" in receipt.text and "X: Refused" in receipt.text
    assert labels(ada.say("/drafts")) == ["✋ Hello"]

    ada.press("✋ X", receipt)
    do(ada, "Edit", ">Hello again", "Publish now")

    assert (ada.posted, elsewhere.posted) == (["Hello", "Hello again"], (["Hello"], ["Hello"]))


def test_a_question_that_is_answered_while_its_card_is_being_written_loses_no_message(sb, ada, bob, monkeypatch):
    def answer_meanwhile(user, post):
        may = allowed_actions(user, post)
        if post.hold:
            deleting.delete_draft(user.chat_id, post.number, post.revision)
        return may

    allowed_actions = actions.allowed_actions
    monkeypatch.setattr(actions, "allowed_actions", answer_meanwhile)
    sb.x.post(ada.x, "Hello")
    ada.schedule("Hello")

    run_bot()

    assert "Deleted" in ada.last.text and not bob.told("Hello")


@pytest.mark.slow
def test_editing_moving_and_deleting_for_all_or_for_one(ada, elsewhere, wait):
    ada.chat.send_photo(jpeg(), caption="First")
    run_bot()
    do(ada, *ALL, "Next slot")
    assert len([message for message in ada.chat.messages if message.media]) == 1
    assert "1 post scheduled" in ada.say("/queue").text
    do(ada, "First", "Edit", ">Second", "Keep Wed", "Bluesky ›", "Reschedule", ">in 5h", "The whole post")
    do(ada, "Mastodon ›", "Delete")

    wait(hours=3, minutes=1)
    assert (ada.posted[0][:6], elsewhere.posted) == ("Second", ([], []))
    wait(hours=2)

    assert elsewhere.posted == (["Second"], []) and elsewhere.skeets[0].media


@pytest.mark.slow
def test_editing_ones_own_message_holds_every_account(ada, elsewhere, wait):
    do(ada, ">Doors at 8", *ALL, "Next slot")
    one = ada.press("Bluesky ›")
    ada.chat.edit(ada.chat.own_messages[0].id, "Doors at 9")
    run_bot()
    assert "Changed since you scheduled it" in one.text

    wait(hours=4)

    assert (ada.posted, elsewhere.posted) == ([], ([], []))


@pytest.mark.slow
def test_taking_down_one_and_then_all(ada, elsewhere):
    receipt = do(ada, ">Oops", *ALL, "Publish")
    do(ada, "Bluesky ›", "Take down", "Yes")
    assert (ada.posted, elsewhere.posted) == (["Oops"], ([], ["Oops"])) and "Bluesky: taken down" in receipt.text

    ada.press("Take down everywhere", receipt)
    assert "from X, Mastodon?" in receipt.text
    ada.press("Yes")

    assert (ada.posted, elsewhere.posted) == ([], ([], []))


@pytest.mark.slow
def test_a_published_post_is_sent_on_after_it_is_shown(ada, bob, elsewhere):
    do(ada, ">Worth repeating", "Publish", "Send on")
    bob.chat.press_data(ada.chat.button("on Mastodon")[1].data)
    assert "Draft for @ada" in ada.press("on Mastodon").text and elsewhere.posted == ([], [])

    ada.press("Publish")

    assert (ada.posted, elsewhere.posted) == (["Worth repeating"], ([], ["Worth repeating"]))


@pytest.mark.slow
def test_sending_on_to_x_mentions_nobody_whom_the_post_did_not(ada, elsewhere):
    ada.schedule("Thanks @sam", options=("--to=mastodon",))
    ada.schedule("Thanks @kim", options=("--to=bluesky",))
    run_bot()
    on_x = addressing.find_account(ada.tenant, "x")

    sent_on = [reposting.send_on(ada.tenant, post.pk, connection_id=on_x.pk) for post in list(ada.drafts)]

    assert [ada.drafts.get(pk=draft_id).text for draft_id in sent_on] == ["Thanks sam", "Thanks kim"]


@pytest.mark.slow
def test_an_option_on_one_copy_does_not_keep_a_correction_from_it(ada, elsewhere):
    do(ada, ">Doors at 8", *ALL, "Next slot", "Mastodon ›", "Options", "Unlisted")
    do(ada, "The whole post", "Edit", ">Doors at 9", "Publish now")

    assert [(post.text, post.visibility) for post in elsewhere.toots] == [("Doors at 9", "unlisted")]


@pytest.mark.slow
def test_undo_brings_back_no_quote_that_the_account_cannot_make(sb, ada, elsewhere):
    def seen():
        return draft.pk, ada.drafts.get().revision

    url = sb.bluesky.post(sb.bluesky.add_user("cy.test"), "News").url
    on_x, on_bluesky = (addressing.find_account(ada.tenant, name).pk for name in ("x", "bluesky"))
    draft = edit.create_draft(ada.tenant, ["Yes"], source_url=url, quote="native", accounts=[on_bluesky])
    addressing.choose_accounts(ada.tenant, *seen(), connection_ids=[on_bluesky, on_x])
    edit.edit_part(ada.id, *seen(), position=0, text="No")
    scheduling.schedule_in_next_slots(ada.tenant, *seen())
    edit.undo(ada.id, *seen())
    scheduling.schedule(ada.tenant, *seen())
    run_bot()

    assert ada.posted == [f"Yes {url}"]


@pytest.mark.slow
def test_files_that_were_changed_for_one_account_outlast_a_change_to_all(ada, elsewhere):
    ada.schedule("Look", at="in 1h", options=("--to=x", "--to=bluesky"))
    do(ada, ">/queue", "Look", "Bluesky ›")
    ada.chat.send_photo(jpeg(), reply_to=ada.last)
    run_bot()
    assert find(ada.id, ada.deliveries.last().number).pictures
    do(ada, ">/queue", "Look", "Unschedule", "Publish")

    assert [len(each.media) for each in (*ada.posts, *elsewhere.skeets)] == [0, 1]


@pytest.mark.slow
def test_a_handle_that_is_added_after_scheduling_names_nobody_else(ada, elsewhere):
    do(ada, ">Thanks", "Next slot", "Edit", ">Thanks @sam.bsky.social", "Publish now")

    assert ada.posted == ["Thanks sam.bsky.social"]


@pytest.mark.slow
def test_a_handle_that_is_typed_into_one_copy_names_nobody_else(ada, elsewhere):
    card = do(ada, ">Thanks", *ALL, "Next slot", "X ›", "Edit", ">Thanks @sam.bsky.social and @kim")
    assert "No @ before sam.bsky.social" in card.text and "Options" not in labels(card)

    do(ada, "The whole post", "Edit", ">Thanks all", "Publish now")

    assert (ada.posted, elsewhere.posted) == (["Thanks sam.bsky.social and @kim"], (["Thanks all"], ["Thanks all"]))


@pytest.mark.slow
@pytest.mark.parametrize(("then", "has_link"), [((), False), (("Drop the link", "Use a link"), True)])
def test_a_link_that_was_dropped_for_one_account_stays_so_until_it_is_set_for_all(ada, elsewhere, then, has_link):
    url = "https://example.com/news"
    edit.create_draft(ada.tenant, ["First"], source_url=url, quote="link")
    do(ada, ">/drafts", "First", "+ Mastodon", "Next slot", "X ›", "Drop the link")

    do(ada, "The whole post", "Edit", ">Second", *then, "Publish now")

    assert [text != "Second" for text in ada.posted] == [has_link] and elsewhere.posted == ([], [f"Second {url}"])


@pytest.mark.slow
def test_each_account_keeps_its_own_time_and_slot_through_a_change(ada, elsewhere, wait):
    do(ada, ">First", "+ Bluesky", "Edit", ">Second", "Next slot", "Bluesky ›", "Reschedule", ">17:00")
    card = do(ada, "The whole post", "Undo")
    assert "13:00" in card.text and "17:00" in card.text
    do(ada, ">Other", "+ Bluesky", "Next slot")
    assert ada.drafts.last().scheduled_at.hour == 9

    ada.press("Keep these times", card)

    wait(hours=3, minutes=1)
    assert (ada.posted, elsewhere.posted) == (["First"], ([], []))
    wait(hours=4)
    assert elsewhere.posted == (["First"], [])


@pytest.mark.slow
def test_an_accounts_old_time_does_not_outlive_a_new_one(ada, elsewhere):
    do(ada, ">First", "+ Bluesky", "Next slot", "X ›", "Reschedule", ">17:00", "The whole post")

    do(ada, "Accounts", "✓ Bluesky", "Back")
    do(ada, "Schedule", ">20:00", "Edit", ">Second", "Keep Wed")

    assert scheduling.queue_of(ada.id).get().scheduled_at.hour == 20


@pytest.mark.slow
@pytest.mark.parametrize("steps", [(), ("Edit", ">Second"), ("Unschedule",), ("Delete", "Undo")])
def test_a_post_that_came_back_from_a_backup_goes_on_saying_that_it_may_be_out(ada, elsewhere, steps):
    do(ada, ">First", *ALL, "Next slot")
    make_safe_to_resume(since=timezone.now())

    assert "may already be out" in do(ada, ">/drafts", "First", *steps).text


@pytest.mark.slow
def test_a_draft_that_was_in_the_bin_of_a_backup_may_be_out_too(ada, elsewhere):
    do(ada, ">First", "Delete")
    make_safe_to_resume(since=timezone.now())

    assert "may already be on X" in do(ada, ">/drafts", "Bin", "First", "Undo").text


@pytest.mark.slow
def test_open_in_x_takes_what_x_would_get(ada, elsewhere):
    card = do(ada, ">Hi @sam.bsky.social", "+ Bluesky", "More")

    assert [button.url for button in card.buttons if button.url] == [
        "https://x.com/intent/tweet?text=Hi%20sam.bsky.social"
    ]
    assert "switch X off" in card.text and "Open in X · free" not in labels(do(ada, "Back", "✓ X", "More"))
