import re
import subprocess
import sys

import pytest
from django.core.management import CommandError

from tests.support.accounts import Elsewhere
from tests.support.people import do, labels, run_bot

CLEAN = "text,time\nCafé & <tea>,2027-03-04 09:00\n=Second,2027-03-05 18:30\n"


@pytest.fixture
def file(tmp_path, clock):
    def file(content):
        path = tmp_path / "posts.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


def scheduled(person):
    drafts = person.drafts.prefetch_related("parts", "deliveries")
    return [(draft.text, f"{draft.scheduled_at:%m-%d %H:%M}") for draft in drafts if draft.status == "scheduled"]


def send(person, content, **options):
    person.chat.send_document(content.encode(), "posts.csv", **options)
    run_bot()
    return person.last


def test_rows_are_scheduled_in_the_users_zone_once_and_go_out(ada, bob, file, wait):
    ada.tenant.change(timezone="Europe/Paris")
    from_excel = "My plan\r\n\r\nDATE;Time;Tweet\r\n4 March 2027;9am;Café & <tea>\r\n5 Mar 2027;18:30;=Second\r\n"

    ada.run("import_drafts", file(from_excel.encode("cp1252")))
    assert "Scheduled 0" in ada.run("import_drafts", file(CLEAN))
    assert "Scheduled 2" in bob.run("import_drafts", file(CLEAN))

    assert scheduled(ada) == [("Café & <tea>", "03-04 08:00"), ("=Second", "03-05 17:30")]
    wait(days=21, hours=22, minutes=1)
    assert (ada.posted, bob.posted) == (["Café & <tea>"], [])


def test_a_change_of_zone_does_not_import_a_row_again_unless_it_was_deleted(ada, file):
    ada.run("import_drafts", file(CLEAN))
    ada.tenant.change(timezone="Europe/Paris")
    assert "Scheduled 0" in ada.run("import_drafts", file(CLEAN))
    ada.say("/queue")
    ada.press("Café")
    ada.press("Delete")

    ada.run("import_drafts", file(CLEAN))

    assert scheduled(ada) == [("=Second", "03-05 18:30"), ("Café & <tea>", "03-04 08:00")]


def test_text_that_is_already_queued_for_another_time_gets_a_warning(ada, file):
    ada.schedule("=Second", at="in 1h")

    assert "already queued or posted: 3." in ada.run("import_drafts", file(CLEAN))


@pytest.mark.slow
def test_a_terminal_that_cannot_show_a_row_does_not_fail_the_import(ada, bob, process_env, tmp_path):
    (path := tmp_path / "posts.csv").write_text("text,time\nCafé ☕,\n", encoding="utf-8")
    arguments = [sys.executable, "-m", "contentbot", "import_drafts", str(ada.id), path]

    printed = subprocess.check_output(arguments, env=process_env | {"PYTHONIOENCODING": "ascii"})

    assert b"Scheduled 1" in printed and (ada.drafts.get().text, bob.drafts.count()) == ("Café ☕", 0)


def test_a_dry_run_schedules_nothing(ada, file):
    assert "Would schedule 2" in ada.run("import_drafts", file(CLEAN), "--dry-run")
    assert not ada.drafts


def test_every_error_is_listed_by_row_and_no_row_is_scheduled(ada, file):
    content = f"{CLEAN}{'x' * 281},2027-03-06 09:00\nOld,2020-01-01 09:00\nWhen?,someday\n"

    with pytest.raises(CommandError, match=r"(?s)Row 4: .*281.*Row 5: .*past.*Row 6: .*someday"):
        ada.run("import_drafts", file(content))

    assert not ada.drafts


def test_an_unknown_time_zone_is_an_error_of_its_row(ada, file):
    with pytest.raises(CommandError, match=r"(?is)row 3.*Mars/Olympus"):
        ada.run("import_drafts", file("text,time,time zone\na,2027-03-14 9:00,UTC\nb,2027-03-14 9:00,Mars/Olympus"))


def test_an_ambiguous_date_is_refused_by_name_until_a_flag_settles_it(ada, file):
    path = file("text,time\nHello,03/04/2027 09:00\n")
    with pytest.raises(CommandError, match=r"(?s)03/04.*--day-first"):
        ada.run("import_drafts", path)

    ada.run("import_drafts", path, "--day-first")

    assert scheduled(ada) == [("Hello", "04-03 09:00")]


class TestInTelegram:
    def test_a_file_is_previewed_and_scheduled_once(self, ada, clock):
        preview = send(ada, CLEAN)
        assert "Café & <tea>" in preview.text and "Schedule all · $0.03" in labels(preview) and not ada.drafts

        ada.chat.press("Schedule all")
        ada.press("Schedule all")

        assert len(scheduled(ada)) == 2
        assert "nothing to add" in send(ada, CLEAN).text

    def test_the_button_works_again_after_a_failed_download(self, sb, ada, clock):
        preview = send(ada, CLEAN)
        sb.fail("telegram", "getFile", "error")
        ada.press("Schedule all")
        assert not scheduled(ada)

        ada.press("Schedule all", preview)

        assert len(scheduled(ada)) == 2

    def test_an_ambiguous_date_is_settled_by_a_button(self, ada, clock):
        send(ada, "text,time\nHello,03/04/2027 09:00\n")

        ada.press("month/day")
        ada.press("Schedule all")

        assert scheduled(ada) == [("Hello", "03-04 09:00")]

    def test_a_file_past_the_limit_is_refused_unfetched(self, sb, ada):
        assert "can be 5 MB" in send(ada, CLEAN, size=6 * 2**20).text
        assert not sb.calls("telegram", "getFile")

    @pytest.mark.slow
    def test_the_preview_outlives_other_screens_and_the_import_is_undone_in_one_tap(self, ada, bob, wait):
        preview = send(ada, f"{CLEAN}Soon,2027-02-10 10:05\n")
        ada.say("/queue")
        done = ada.press("Schedule all", preview)
        bob.chat.press_data(done.buttons[0].data)
        wait(minutes=6)
        assert len(scheduled(ada)) == 2

        undone = ada.press("Undo the import", done)

        assert (scheduled(ada), ada.posted) == ([], ["Soon"]) and "1 had already gone out" in undone.text
        ada.press("Import it again")
        ada.press("Schedule all")
        assert len(scheduled(ada)) == 2

    @pytest.mark.slow
    def test_a_large_import_is_undone_in_few_queries(self, ada, bob, clock, django_assert_max_num_queries):
        bob.schedule("Row 0", at="in 1 day")
        send(ada, "text,time\n" + "".join(f"Row {number},2027-03-04 09:00\n" for number in range(600)))
        done = ada.press("Schedule all")
        card = do(ada, ">/queue", "Row 0")

        with django_assert_max_num_queries(200):
            ada.press("Undo the import", done)

        assert (ada.deliveries.filter(status="deleted").count(), len(scheduled(bob))) == (600, 1)
        assert "Deleted" in card.text

    @pytest.mark.slow
    def test_a_corrected_file_replaces_its_rows_until_that_is_undone(self, ada, clock):
        send(ada, f"{CLEAN}Fresh laoves every single day,\nSame,2027-03-09 09:00\n")
        ada.press("Schedule all")
        before = scheduled(ada)
        fixed = CLEAN.replace("<tea>", "cake").replace("18:30", "19:30")

        send(ada, f"{fixed}Fresh loaves every single day,\nSame,2027-03-09 09:00\n")
        ada.press("Replace 3")

        assert scheduled(ada) == [
            ("Same", "03-09 09:00"),
            ("Café & cake", "03-04 09:00"),
            ("=Second", "03-05 19:30"),
            ("Fresh loaves every single day", "02-10 13:00"),
        ]
        ada.press("Undo the import")
        assert scheduled(ada) == before
        send(ada, fixed)
        ada.press("Keep both")
        ada.press("Schedule all")
        assert len(scheduled(ada)) == 6

    def test_a_slot_taken_since_the_preview_brings_a_new_preview(self, ada, clock):
        preview = send(ada, "text,time\nHello,\n")
        ada.schedule("First", at="13:00")

        assert "17:00" in ada.press("Schedule all", preview).text and len(scheduled(ada)) == 1

    @pytest.mark.slow
    def test_unclear_columns_are_picked(self, ada, file):
        content = "Nota,Fecha,Hora,Texto\nx,2027-03-14,9:00,Hola\n"
        with pytest.raises(CommandError, match=r"(?s)--columns.*D  Texto: 'Hola'"):
            ada.run("import_drafts", file(content))
        assert "09:00 UTC  'Hola'" in ada.run("import_drafts", file(content), "--columns=D,B,C", "--dry-run")

        send(ada, content)
        for label in ("Texto", "Fecha", "Hora", "Schedule all"):
            ada.press(label)

        assert scheduled(ada) == [("Hola", "03-14 09:00")]

    def test_every_row_and_column_that_is_not_scheduled_is_named(self, ada, file):
        content = (
            "Spring plan\nplatform,date,time,content,status,Photo\n"
            "X (Twitter),2027-03-14,9:00,Ours,approved,a.jpg\n"
            "instagram,someday,,Link in bio,approved,\n"
            "x,2027-03-15,9:00,Not agreed,draft,\n"
            "x,2027-03-14,9:00,Ours,approved,\n"
            "facebook/x,2027-03-16,,Ours,,\n"
            "x,2020-01-01,9:00,Old,published,\n"
        )
        printed = ada.run("import_drafts", file(content), "--dry-run")
        preview = send(ada, content).text
        ada.press("Schedule all")

        for words in ("Row 1 left out", "Row 4 left out: for Instagram", "Row 5: marked “draft”", "Row 6 left out"):
            assert words in preview
        assert "Row 7: repeats" in preview and "Row 8 left out" in preview and "not used: Photo" in preview
        assert re.findall(r"(\d)\.$", printed, re.MULTILINE) == list("77514680") and "not used: Photo" in printed
        assert scheduled(ada) == [("Ours", "03-14 09:00"), ("Ours", "03-16 09:00")]
        assert ada.deliveries.get(status="draft").text == "Not agreed"


@pytest.mark.parametrize(
    "sheet",
    [
        "text,time,network\nThere,2027-03-04 09:00,Hacker News\nBoth,2027-03-05 09:00,X and hacker news\n",
        "text,time,X,Hacker News\nThere,2027-03-04 09:00,,yes\nBoth,2027-03-05 09:00,yes,yes\n",
    ],
)
def test_a_row_may_name_a_place_that_the_user_has_named(ada, bob, file, sheet):
    ada.run("connect", "other_by_hand", stdin="PLACE=Hacker News\nHANDLE=ada\n")

    ada.run("import_drafts", file(sheet))

    queued = sorted((each.text, each.connection.network) for each in ada.deliveries)
    assert queued == [("Both", "other_by_hand"), ("Both", "x"), ("There", "other_by_hand")] and not bob.drafts


class TestASheetForEachNetwork:
    @pytest.fixture(autouse=True)
    def _on_x_already(self, ada, bob, file):
        Elsewhere(ada, ["bluesky"])
        for person in (ada, bob):
            person.run("import_drafts", file(self.sheet("x")))

    def sheet(self, network, text="Doors at 8"):
        return f"network,text,time\n{network},{text},2027-02-10 12:00\n"

    def queued(self, person):
        return sorted((each.connection.network, each.text) for each in person.deliveries.filter(status="scheduled"))

    @pytest.mark.parametrize("network", ["bluesky", "x + bluesky"])
    def test_a_row_goes_once_to_each_account(self, ada, bob, file, network):
        assert "Imported before for another account" in send(ada, self.sheet(network)).text
        ada.press("Schedule all")

        for again in ("x", "bluesky", "x + bluesky", ""):
            assert "Scheduled 0" in ada.run("import_drafts", file(self.sheet(again)))
        assert self.queued(ada) == [("bluesky", "Doors at 8"), ("x", "Doors at 8")]
        assert self.queued(bob) == [("x", "Doors at 8")]

    def test_other_words_at_the_same_time_are_no_correction(self, ada, file):
        ada.run("import_drafts", file(self.sheet("bluesky", "Hello Bluesky")), "--replace")

        assert self.queued(ada) == [("bluesky", "Hello Bluesky"), ("x", "Doors at 8")]

    @pytest.mark.slow
    def test_a_correction_replaces_the_row_on_each_account_until_it_is_undone(self, ada, file):
        ada.run("import_drafts", file(self.sheet("bluesky")))
        send(ada, self.sheet("x + bluesky", "Doors at 9"))

        ada.press("Replace 2")
        assert self.queued(ada) == [("bluesky", "Doors at 9"), ("x", "Doors at 9")]
        ada.press("Undo the import")
        assert self.queued(ada) == [("bluesky", "Doors at 8"), ("x", "Doors at 8")]

    @pytest.mark.slow
    def test_undoing_brings_back_no_row_that_was_imported_again(self, ada, file):
        send(ada, self.sheet("x", "Doors at 9"))
        done = ada.press("Replace 1")
        ada.run("import_drafts", file(self.sheet("bluesky + x")))

        ada.press("Undo the import", done)

        assert self.queued(ada) == [("bluesky", "Doors at 8"), ("x", "Doors at 8")]

    def test_a_row_whose_time_has_passed_does_not_hold_up_the_file(self, ada, file, wait):
        wait(hours=2, minutes=1)

        assert "Already imported: 1" in ada.run("import_drafts", file(self.sheet("x + bluesky")))


FIRST, SECOND = ("Spring hours", "03-14 09:00"), ("Evening class", "03-15 18:30")
LINKED = ("Spring hours https://example.com/a", FIRST[1])


@pytest.mark.parametrize(
    ("content", "posts"),
    [
        (
            "Date - Intl. format or prompt,Text,Link(s) - Separated by comma for FB carousels,Media URL(s)\n"
            "2027-03-14 09:00,Spring hours,https://example.com/a,\n2027-03-15 18:30,Evening class,,",
            [LINKED, SECOND],
        ),
        (
            "postAtSpecificTime (YYYY-MM-DD HH:mm:ss),content,link (OGmetaUrl)\n2027-03-14 09:00:00,Spring hours,",
            [FIRST],
        ),
        ("14/03/2027 09:00,Spring hours,https://example.com/a\n15/03/2027 18:30,Evening class,", [LINKED, SECOND]),
        (
            "Week,Day,Date,Content Type,Full Caption,Publish Time\n1,Sunday,2027-03-14,Tweet,Spring hours,9:00 AM",
            [FIRST],
        ),
        ("Day,Date,Time,Text\nThursday,04/03/2027,9:00,A", [("A", "03-04 09:00")]),
        (
            "Text,Tags,Posting Time\nSpring hours,,3/14/2027 9:00\nA,,\nB,,",
            [FIRST, ("A", "02-10 13:00"), ("B", "02-10 17:00")],
        ),
        ("text,time\nA,2027-03-20 9:00 AM EST", [("A", "03-20 13:00")]),
        (
            "Text,Date,Draft,Facebook,Twitter\nA,1 Mar 9am,true,false,true\nB,2 Mar 9am,false,true,false\n"
            "Spring hours,14 Mar 9am,false,true,true",
            [FIRST],
        ),
        ("text,time,account\nSpring hours,14 Mar 9am,@Ada\nB,14 Mar 9am,@bob", [FIRST]),
        ("number,part,status,time,text,link\n1,1,approved,,By the model,", []),
    ],
)
def test_other_schedulers_files(ada, file, content, posts):
    ada.run("import_drafts", file(content))

    assert scheduled(ada) == posts
