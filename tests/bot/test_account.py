"""/status, /export and /forget."""

import csv
import io

from django.apps import apps

from tenants.models import Tenant
from tenants.scoping import TenantOwned
from tests.media_samples import jpeg
from tests.people import run_bot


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
    assert files.keys() == {"drafts.csv", "accounts.csv", "spend.csv", "profile.json"}
    (row,) = csv.DictReader(io.StringIO(files["drafts.csv"]))
    assert row["text"].startswith("'=") and "nasa" in files["accounts.csv"]
    assert not any(text in str(files) for text in ("Bob", *ada.keys.values()))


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
