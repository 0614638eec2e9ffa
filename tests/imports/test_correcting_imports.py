from itertools import permutations

import pytest

from tests.imports.test_importing import file, scheduled, send  # noqa: F401
from tests.support.accounts import Elsewhere
from tests.support.media_samples import jpeg
from tests.support.people import do, run_bot

pytestmark = pytest.mark.usefixtures("bob", "clock")

NOON, EVENING = "2027-02-10 12:00", "2027-02-10 18:00"


def sheet(*rows):
    return "text,time,status,network\n" + "".join(",".join([*row, "", ""][:4]) + "\n" for row in rows)


def take(person, *rows):
    """Send a sheet, and agree to what its preview offers."""
    return person.press(send(person, sheet(*rows)).buttons[0].label)


@pytest.mark.slow
@pytest.mark.parametrize("row", [("Gala", NOON, "Cancelled"), ("Gala", "", "cancelled"), ("Gala", NOON, "Posted")])
def test_a_cancelled_row_is_withdrawn_until_that_is_undone(ada, bob, row):
    for person in (ada, bob):
        take(person, ("Gala", NOON), ("Talk", EVENING))

    done = take(ada, row, ("Talk", EVENING))

    assert scheduled(ada) == [("Talk", "02-10 18:00")] and "Withdrew 1" in done.text and len(scheduled(bob)) == 2
    ada.press("Undo the import")
    assert len(scheduled(ada)) == 2


def test_the_command_obeys_marks_unasked_and_only_for_their_own_rows(ada, file):  # noqa: F811
    ada.run("import_drafts", file(sheet(("Gala", NOON), ("Gala", EVENING), ("Talk", NOON))))
    rows = (("Gala", NOON, "Cancelled"), ("Gala", EVENING, "Cancelled", "instagram"), ("Talk", NOON, "Draft"))

    ada.run("import_drafts", file(sheet(*rows)))

    assert scheduled(ada) == [("Gala", "02-10 18:00")] and ada.deliveries.get(status="draft").text == "Talk"
    ada.run("import_drafts", file(sheet(("Talk", NOON, "Approved"))), "--replace")
    assert ("Talk", "02-10 12:00") in scheduled(ada) and not ada.deliveries.filter(status="draft")


@pytest.mark.slow
def test_cancelling_one_accounts_row_leaves_the_other(ada, wait):
    elsewhere = Elsewhere(ada, ["bluesky"])
    take(ada, ("Gala", NOON, "", "x"), ("Gala", NOON, "", "bluesky"))

    take(ada, ("Gala", NOON, "Cancelled", "x"), ("Gala", NOON, "", "bluesky"))
    wait(hours=2, minutes=1)

    assert (ada.posted, elsewhere.posted[0]) == ([], ["Gala"])


def test_rows_that_are_gone_or_wholly_changed_are_named(ada, file):  # noqa: F811
    take(ada, ("Gala", NOON), ("Talk", EVENING), ("Fair", "2027-03-01 9:00"))
    corrected = sheet(("Gala", NOON), ("A lecture", "2027-02-11 18:00"))

    for said in (send(ada, corrected).text, ada.run("import_drafts", file(corrected), "--dry-run")):
        assert "not in this file" in said and "Talk" in said and "Fair" in said and "Gala" not in said


@pytest.mark.slow
def test_removed_rows_are_withdrawn_on_request_and_another_sheets_are_not(ada, clock):
    take(ada, ("Fair", "2027-03-01 9:00"))
    clock.advance(minutes=1)
    take(ada, ("Gala", NOON), ("Talk", EVENING))

    send(ada, sheet(("Gala", NOON), ("A lecture", "2027-02-11 18:00")))
    ada.press("withdraw 1")

    assert [text for text, _ in scheduled(ada)] == ["Fair", "Gala", "A lecture"]
    ada.press("Undo the import")
    assert [text for text, _ in scheduled(ada)] == ["Fair", "Gala", "Talk"]


class TestARowForTwoAccounts:
    @pytest.fixture(autouse=True)
    def done(self, ada, clock):
        Elsewhere(ada, ["bluesky"])
        return take(ada, ("Gala", NOON, "", "x"), ("Gala", NOON, "", "bluesky"))

    def statuses(self, ada):
        return dict(ada.deliveries.values_list("connection__network", "status"))

    def test_one_accounts_missing_row_is_named(self, ada):
        preview = send(ada, sheet(("Gala", NOON, "", "x")))

        assert "not in this file" in preview.text and "Gala (on Bluesky)" in preview.text

    @pytest.mark.slow
    @pytest.mark.parametrize("row", [("Gala", NOON, "Cancelled"), ("Grand gala", NOON), ("Gala", EVENING)])
    def test_an_edit_that_was_never_confirmed_is_not_scheduled_by_an_undo(self, ada, row):
        do(ada, ">/queue", "Gala", "Bluesky ›", "Edit", ">Half written")

        take(ada, row)
        assert (self.statuses(ada)["bluesky"] == "scheduled") == (EVENING in row)
        ada.press("Undo the import")

        assert self.statuses(ada)["x"] == "scheduled" and self.statuses(ada)["bluesky"] in ("held", "draft")

    @pytest.mark.slow
    def test_once_one_account_has_it_the_other_still_follows_each_undo(self, ada, wait, done):
        do(ada, ">/queue", "Gala", "Bluesky ›", "Reschedule", ">sat 11am")
        wait(hours=2, minutes=1)

        take(ada, ("Gala", NOON, "Cancelled"))
        assert self.statuses(ada) == {"x": "published", "bluesky": "deleted"}
        assert "Brought back 1" in ada.press("Undo the import").text
        assert self.statuses(ada) == {"x": "published", "bluesky": "scheduled"}

        ada.press("Undo the import", done)
        assert self.statuses(ada) == {"x": "published", "bluesky": "deleted"} and ada.told("will not get it")


@pytest.mark.slow
def test_a_row_with_a_new_time_moves_with_its_picture_and_its_tailored_text(ada, wait):
    elsewhere = Elsewhere(ada, ["bluesky"])
    take(ada, ("Gala", NOON, "", "x"))
    do(ada, ">/queue", "Gala", "Edit", jpeg(), "+ Bluesky", "Accounts")
    ada.chat.press_data([each.data for each in ada.last.buttons if each.label == "Tailor"][1])
    run_bot()
    do(ada, "Own text", ">Gala, dear Bluesky")

    preview = send(ada, sheet(("Gala", EVENING, "", "x")))
    assert "keeps its files" in preview.text and "dear Bluesky" in preview.text
    ada.press("Replace 1")
    wait(hours=3)
    assert not ada.posts
    wait(hours=5, minutes=1)

    assert [len(post.media) for post in ada.posts] == [1]
    assert [(post.text, len(post.images)) for post in elsewhere.skeets] == [("Gala, dear Bluesky", 1)]


@pytest.mark.slow
def test_a_correction_changes_only_what_the_sheet_changed(ada):
    take(ada, ("Gala", NOON), ("Tlak", EVENING))
    do(ada, ">/queue", "Gala", "Edit", ">Grand gala", "Keep")
    do(ada, ">/queue", "Tlak", "Reschedule", ">19:00", "Edit", "Add a part", ">Bring a pen", "Keep")
    before = sorted(scheduled(ada))

    take(ada, ("Gala", "2027-02-11 12:00"), ("Talk", EVENING))

    assert sorted(scheduled(ada)) == [("Grand gala", "02-11 12:00"), ("Talk\n\nBring a pen", "02-10 19:00")]
    ada.press("Undo the import")
    assert sorted(scheduled(ada)) == before


@pytest.mark.slow
@pytest.mark.parametrize("is_worked_on", [False, True])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_imports_are_undone_in_any_order(ada, order, is_worked_on):
    texts, done = ["Glaa", "Gaal", "Gala"], []
    for text in texts:
        done.append(take(ada, (text, NOON)))
        if is_worked_on and len(done) == 1:
            do(ada, ">/queue", text, "Edit", jpeg(), "Keep")

    standing = {0, 1, 2}
    for index in order:
        ada.press("Undo the import", done[index])
        standing.remove(index)
        assert scheduled(ada) == ([(texts[max(standing)], "02-10 12:00")] if standing else [])


@pytest.mark.slow
def test_a_line_of_dashes_in_a_cell_makes_a_thread_that_an_export_keeps(ada, bob, wait):
    first, second = "One. " * 40 + "End", "Two. " * 40 + "End"
    assert "thread of 2 parts" in send(ada, sheet((f'"{first}\r\n---\r\n{second}"', NOON))).text
    ada.press("Schedule all")
    ada.say("/export")
    send(bob, ada.told("drafts.csv")[0].media.data.decode())
    bob.press("Schedule all")
    wait(hours=2, minutes=1)

    for person in (ada, bob):
        assert person.posted == [first, second] and person.posts[1].parent is person.posts[0]
