import pytest
from django.core.management import CommandError

from tests.people import labels, run_bot

CLEAN = "text,time\nCafé & <tea>,2027-03-04 09:00\n=Second,2027-03-05 18:30\n"


@pytest.fixture
def file(tmp_path, clock):
    def file(content):
        path = tmp_path / "posts.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


def scheduled(person):
    return [(draft.text, f"{draft.scheduled_at:%m-%d %H:%M}") for draft in person.drafts.filter(status="scheduled")]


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
