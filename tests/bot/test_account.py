"""/status, /export and /forget."""

import csv
import io
import json
from zipfile import ZipFile

import pytest
from django.apps import apps

from publishing.drafts.edit import create_draft
from tenants.models import Tenant
from tenants.scoping import TenantOwned
from tests.support.media_samples import jpeg
from tests.support.people import run_bot
from twitter.models import Source, SourceOverview


def test_status_shows_the_last_cycle_the_next_post_and_what_is_held(sb, ada, clock):
    ada.watch("nasa")
    sb.x.post(ada.x, "Refused")
    ada.schedule("Refused")
    ada.schedule("Coming <soon>", at="in 2h")
    ada.cycle()

    status = ada.say("/status").text

    assert "Last cycle: Wed 10 Feb, 10:00" in status and "12:00 · Coming <soon>" in status
    assert "Not published" in ada.press("✋ Refused").text


def test_an_export_has_only_this_users_data_no_keys_and_no_formulas(ada, bob):
    ada.watch("nasa")
    ada.say('=HYPERLINK("https://example.com")')
    bob.say("Bob's own")

    ada.say("/export")

    files = {
        message.media.name: message.media.data.decode("utf-8-sig") for message in ada.chat.messages if message.media
    }
    assert files.keys() == {"drafts.csv", "sources.csv", "sources.opml", "spend.csv", "profile.json"}
    (row,) = csv.DictReader(io.StringIO(files["drafts.csv"]))
    assert row["text"].startswith("'=") and "nasa" in files["sources.csv"]
    assert not any(text in str(files) for text in ("Bob", *ada.keys.values()))


@pytest.mark.parametrize(("limit", "last"), [(10_000, "profile.json.zip"), (700, "profile.json.zip.0")])
def test_an_export_that_is_too_large_for_one_document_arrives_whole(ada, bob, monkeypatch, limit, last):
    monkeypatch.setattr("contentbot.bot.outbox.documents.MAX_DOCUMENT_BYTES", limit)
    draft = create_draft(ada.tenant, ["A long “post”.\n" * 1000])

    ada.say("/export")

    volumes = [message.media for message in ada.told("profile.json")]
    assert volumes[-1].name.startswith(last) and all(len(each.data) <= limit for each in volumes)
    with ZipFile(io.BytesIO(b"".join(each.data for each in volumes))) as archive:
        assert json.loads(archive.read("profile.json"))["drafts"][0]["parts"][0]["text"] == draft.text


@pytest.mark.slow
def test_forget_erases_everything_after_confirming_and_nothing_of_anyone_elses(sb, ada, bob, settings, wait):
    for person in (ada, bob):
        sb.x.post(person.watch("nasa", "--auto-approve"), "News [score 8]")
        person.cycle()
        person.chat.send_photo(jpeg(), caption=f"By {person.id}")
        run_bot()
        person.press("Next slot")
    ada.say("/forget")
    assert ada.drafts

    assert "Everything is erased" in ada.press("Erase everything").text

    assert list(Tenant.objects.all()) == [bob.tenant]
    assert not any(model.objects.for_chat(ada.id) for model in apps.get_models() if issubclass(model, TenantOwned))
    assert [file.parent.name for file in settings.MEDIA_ROOT.rglob("*.*")] == [str(bob.id)]
    wait(hours=3, minutes=1)
    assert (ada.posted, bob.posted) == ([], ["By 2002"])


def test_an_old_erase_button_erases_nothing(ada, clock):
    ada.say("/forget")
    clock.advance(hours=1)

    assert "nothing was erased" in ada.press("Erase everything").text and ada.tenant


@pytest.mark.slow
def test_an_export_has_the_words_that_are_in_no_draft(ada, bob):
    for person in (ada, bob):
        person.chat.say(f"An afterthought by {person.x.handle}", reply_to=person.say("Hello"))
    ada.say("Write a thread about sourdough")

    profile = ada.say("/export").media.data.decode()

    assert "afterthought by ada" in profile and "sourdough" in profile and "by bob" not in profile


@pytest.mark.slow
def test_an_export_has_all_that_the_user_wrote(sb, ada):
    sb.x.post(ada.watch("nasa"), "A rated excerpt [score 8]")
    ada.cycle()
    ada.press("👍")
    account = Source.objects.for_chat(ada.id).get()
    SourceOverview.objects.for_chat(ada.id).update_or_create(source=account, defaults={"persona": "My overview"})
    ada.chat.send_photo(jpeg(), caption="First words")
    run_bot()
    for steps, text in ((["Edit", "Alt text"], "Old alt"), (["Edit", "Alt text"], "New alt"), (["Edit"], "Undone")):
        for label in steps:
            ada.press(label)
        ada.say(text)
    ada.press("Undo")
    ada.say("/video First script")
    ada.press("Script")
    ada.say("Second script")

    ada.say("/export")

    profile = ada.last.media.data.decode()
    for words in ("A rated excerpt", "My overview", "First words", "Old alt", "New alt", "Undone", "First script"):
        assert words in profile


@pytest.mark.parametrize("way", ["Keep it all", "/cancel"])
def test_keeping_it_all_disarms_every_erase_button(ada, clock, way):
    armed = []
    for _ in range(2):
        ada.say("/forget")
        armed.append(ada.chat.button("Erase everything")[1].data)
        clock.advance(seconds=5)

    ada.say(way) if way.startswith("/") else ada.press(way)

    assert len(ada.told("Nothing was erased")) == 2 and not ada.told("for good")
    for data in armed:
        ada.chat.press_data(data)
        run_bot()
        assert "nothing was erased" in ada.last.text and "Try again" not in ada.last.text
    ada.say("/forget")
    assert "Everything is erased" in ada.press("Erase everything").text


class TestForgettingDuringAnExport:
    @pytest.fixture(autouse=True)
    def confirmed(self, sb, ada, bob, clock):
        ada.schedule("Hello", at="in 1m")
        sb.fail("telegram", "sendDocument", "error")
        ada.say("/export")
        ada.say("/forget")
        assert "once it has arrived" in ada.press("Erase everything").text and ada.drafts

    @pytest.mark.slow
    def test_it_waits_for_the_files_and_publishes_nothing(self, ada, bob, wait):
        wait(minutes=2)

        assert len(ada.told("from /export")) == 5 and "Everything is erased" in ada.last.text
        assert list(Tenant.objects.all()) == [bob.tenant] and ada.posted == []

    @pytest.mark.slow
    def test_it_can_still_be_called_off(self, ada, wait):
        ada.press("Keep it all")
        wait(minutes=2)

        assert ada.posted == ["Hello"]

    def test_a_file_that_is_refused_calls_it_off(self, sb, ada, wait):
        sb.fail("telegram", "sendDocument", (400, {"ok": False, "error_code": 400, "description": "Bad Request: no"}))
        wait(seconds=10)

        assert ada.told("nothing was erased") and ada.drafts and not ada.tenant.paused_at
