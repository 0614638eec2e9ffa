"""Nothing of a team's goes out unless an approver has agreed to those very words."""

import csv
import io
import threading
from contextlib import suppress

import pytest
from django.db import connection

from publishing.drafts import edit
from publishing.drafts.selection import Stale
from publishing.reviews import reviewing
from publishing.schedule import scheduling
from tenants.actors import acting_as, actor_for
from tenants.errors import Forbidden
from tests.support.accounts import Elsewhere
from tests.support.media_samples import mp4
from tests.support.people import do, labels, run_bot
from tests.support.programs import Program, post, refusal


@pytest.mark.slow
def test_a_writer_suggests_a_time_and_an_approver_agrees(acme, bob, wait):
    card = acme.submit("We ship on Friday", "tomorrow 9am")
    assert "Written by Wren" in card.text and "Waiting for review" in card.text and len(card.buttons) <= 8
    assert f"tg://user?id={acme.abe.id}" in card.links

    acme.wren.press("Approve for Thu 11 Feb, 09:00")
    assert "Only an approver" in acme.wren.toast and acme.drafts.get().status == "draft"

    assert "Written by Wren. Approved by Abe." in acme.abe.press("Approve for").text
    assert "by Wren · ✓ Abe" in acme.wren.say("/queue").text
    wait(hours=23)
    assert (
        acme.posted == ["We ship on Friday"] and "Published" in acme.last.text and "Approved by Abe" in acme.last.text
    )
    acme.olga.say("/export")
    (sheet,) = (each.media.data for each in acme.chat.messages if each.media and each.media.name == "drafts.csv")
    (row,) = csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")))
    assert (row["written by"], row["approved by"]) == ("Wren", "Abe") and not bob.chat.messages


@pytest.mark.slow
def test_a_change_withdraws_approval_and_shows_what_changed(acme, wait):
    acme.submit("The price is ten dollars from today", "in 3h")
    acme.abe.press("Approve for")
    acme.wren.press("Edit")
    card = acme.wren.answer("The price is nine dollars from today")

    assert "Changed since it was approved" in card.text and "Approved by" not in card.text
    assert "<s>ten </s><u><b>nine </b></u>" in card.html
    acme.abe.press("Approve for Wed 10 Feb, 13:00", card)
    wait(hours=3)
    assert acme.posted == ["The price is nine dollars from today"]


@pytest.mark.slow
def test_sending_back_with_a_note(acme):
    acme.submit("Our rivals are fools", "tomorrow 9am")
    acme.abe.press("Send back")
    card = acme.abe.answer("Be <kind>")
    assert "Sent back by Abe: Be <kind>" in card.text and not any("Approve" in label for label in labels(card))
    assert "Nothing is waiting" in acme.abe.say("/reviews").text

    acme.wren.press("Edit", card)
    acme.wren.answer("Our rivals are fine")
    card = acme.wren.press("Ask for review")
    assert "Changed since Abe saw it" in card.text and "Suggested for Thu 11 Feb, 09:00" in card.text
    assert "1 post waits" in acme.abe.say("/reviews").text


@pytest.mark.slow
def test_a_review_is_chased_once_and_never_goes_out_unapproved(acme, wait):
    acme.submit("Unloved", "in 3h")
    for _ in range(5):
        wait(minutes=55)
    acme.cycle()

    assert sum("nobody has approved it" in text for m in acme.chat.messages for text in (m.text, *m.history)) == 1
    acme.abe.press("Approve for", acme.told("nobody has approved it")[0])
    assert acme.posted == [] and "That time has passed" in acme.last.text


@pytest.mark.slow
def test_the_owner_chooses_whether_approvers_approve_their_own(acme):
    acme.abe.say("/draft Mine")
    acme.abe.press("Publish")
    acme.olga.say("/team")
    acme.olga.press("Require a colleague")

    assert not any("Publish" in label for label in labels(acme.abe.say("/draft Also mine")))
    acme.abe.press("Ask for review")
    assert "nobody approves their own" in acme.abe.press("Approve and publish").text
    # Rewriting a colleague's post makes it one's own.
    acme.olga.press("Edit")
    acme.olga.answer("Really hers")
    assert "nobody approves their own" in acme.olga.press("Approve and publish").text and acme.posted == ["Mine"]
    acme.abe.press("Approve and publish")
    assert acme.posted == ["Mine", "Really hers"]


@pytest.mark.slow
def test_two_approvers_pressing_at_once_publish_it_once(acme):
    card = acme.submit("Just once")
    for approver in (acme.abe, acme.olga):
        approver.chat.press("Approve and publish", card)
    run_bot()

    assert acme.posted == ["Just once"] and acme.deliveries.get().approver.name == "Abe"
    assert "out of date" in acme.olga.toast


@pytest.mark.slow
def test_no_words_change_under_an_approve_button(acme):
    card = acme.submit("What Abe read")
    approve = acme.chat.button("Approve and publish", card)[1].data
    acme.wren.say("What Abe never read", reply_to=card)
    assert labels(card) == ["See it now"]

    acme.abe.chat.press_data(approve, card.id)
    run_bot()
    assert acme.posted == [] and "What Abe never read" in acme.last.text and acme.last is not card


@pytest.mark.slow
@pytest.mark.parametrize("rival", ["approves", "edits"])
def test_of_two_doors_that_race_on_one_revision_one_wins(acme, rival):
    acme.submit("First words")
    draft, team, start, won = acme.drafts.get(), acme.tenant, threading.Barrier(2), []

    def act(colleague, is_edit):
        with suppress(Stale), acting_as(actor_for(team, colleague.id)):
            start.wait()
            if is_edit:
                edit.retype(team.pk, draft.pk, draft.revision, texts=["Other words"])
            else:
                reviewing.approve(team, draft.pk, draft.revision)
            won.append(is_edit)
        connection.close()

    threads = [threading.Thread(target=act, args=each) for each in ((acme.abe, False), (acme.olga, rival == "edits"))]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    run_bot()

    assert len(won) == 1 and acme.posted == ([] if won[0] else ["First words"])


@pytest.mark.slow
def test_two_posts_cannot_be_approved_for_one_slot(acme):
    cards = [acme.submit(text, "tomorrow 9am") for text in ("One", "Two")]
    for card in cards:
        acme.abe.press("Approve for", card)
    assert "Another post has that slot" in acme.last.text


@pytest.mark.slow
def test_an_approver_sees_what_each_account_gets_and_what_was_added(acme):
    elsewhere = Elsewhere(acme, ["bluesky"])
    acme.submit("Hello", "in 2h")
    acme.abe.press("Approve for")
    card = acme.wren.press("+ Bluesky")

    assert "Now also for @acme.bsky.social" in card.text
    acme.abe.press("Approve for", card)
    assert [each.approver.name for each in acme.deliveries] == ["Abe", "Abe"] and elsewhere.skeets == []


@pytest.mark.slow
def test_commands_tokens_imports_and_automatic_drafts_all_wait_for_review(sb, acme, wait, tmp_path):
    acme.schedule("From the operator")
    (sheet := tmp_path / "posts.csv").write_text("text,time\nFrom a file,2027-02-10 11:00\n")
    acme.run("import_drafts", sheet)
    asking = acme.olga.say("/draft")
    acme.chat.send_document(b"text,time\nFrom the group,2027-02-10 11:30\n", "posts.csv", reply_to=asking)
    run_bot()
    acme.olga.press("Send all for review")
    script = Program(acme, "--can-schedule")
    proposed = script.ask("POST", "/drafts", post("From a token", publish_at="now"))
    asked = {"revision": proposed["revision"], "publish_at": "now"}
    assert refusal(script.send("POST", f"/drafts/{proposed['id']}/schedule", asked)) == (403, "forbidden")
    sb.x.post(acme.watch("nasa", "--auto-approve"), "We landed [score 9]")
    acme.cycle()
    with pytest.raises(Forbidden):
        scheduling.schedule(acme.tenant, proposed["id"], proposed["revision"])
    wait(minutes=30)

    assert "5 posts wait" in acme.abe.say("/reviews").text
    acme.abe.press("From a file")
    acme.abe.press("Approve for Wed 10 Feb, 11:00")
    for _ in range(3):
        wait(minutes=30)
    assert acme.posted == ["From a file"]


@pytest.mark.slow
def test_a_writer_deletes_only_their_own_and_stops_at_the_budget(acme):
    acme.abe.say("/draft Abe's")
    assert "Only an approver" in acme.wren.press("Delete").text
    acme.tenant.change(budget=0)
    acme.wren.say("/draft Wren's")
    acme.wren.press("Rewrite")
    assert "budget is used up" in acme.wren.press("Shorter").text and not acme.sb.gemini.prompts


def test_whoever_moves_a_post_is_not_said_to_have_approved_it(acme):
    for text, when in (("One", "tomorrow 9am"), ("Two", "tomorrow 10am")):
        acme.abe.press("Approve for", acme.submit(text, when))

    do(acme.olga, ">/queue", "Move or swap", "Two", "⇅")

    assert [(each.scheduled_at.hour, each.approver.name) for each in acme.deliveries] == [(10, "Abe"), (9, "Abe")]


def test_a_video_is_the_post_of_whoever_worded_it(sb, acme):
    do(acme.olga, ">/team", "Require a colleague")
    sb.heygen.auto_finish = mp4()
    do(acme.abe, ">/video Hello there", "Pay and render")
    acme.cycle()
    acme.cycle()

    assert "Written by Abe" in acme.abe.press("Ask for review").text
    assert "nobody approves their own" in acme.abe.press("Approve and publish").text and not acme.posts
    acme.olga.press("Approve and publish")
    assert len(acme.posts) == 1


def test_a_writer_undoes_only_their_own_import(acme):
    for colleague, hour in ((acme.olga, 11), (acme.wren, 12)):
        sheet = f"text,time\nFrom {colleague.name},2027-02-10 {hour}:00\n".encode()
        colleague.chat.send_document(sheet, "posts.csv", reply_to=colleague.say("/draft"))
        run_bot()
        colleague.press("Send all for review")
    hers, own = [each for each in acme.chat.messages if "Undo the import" in labels(each)]

    acme.wren.press("Undo the import", hers)
    assert acme.told("Only an approver")
    acme.wren.press("Undo the import", own)
    assert [each.status for each in acme.drafts] == ["draft", "deleted"]
    acme.abe.press("Undo the import", hers)
    assert [each.status for each in acme.drafts] == ["deleted", "deleted"]
