"""Many sources: OPML files, folders, and finding one."""

import pytest

from tests.support.people import do, labels, run_bot
from twitter.models import Folder, Offer
from twitter.watchlist.watching import sources_of


def send(person, data):
    person.chat.send_document(data, "feeds.opml")
    run_bot()
    return person.last


def settings_of(person, field):
    return dict(sources_of(person.id).values_list("handle", field))


@pytest.fixture
def opml(sb):
    def outline(name):
        return f'<outline text="{name}" xmlUrl="{sb.web.feed(f"/{name}.xml", name).url}"/>'

    inner = f'<outline text="Café">{outline("Cows")}</outline>'
    tech = f'<outline text="R&amp;D &lt;b&gt;">{outline("Ants")}{outline("Bees")}{inner}</outline>'
    return f"<opml><body>{tech}{outline('Dogs')}</body></opml>".encode()


FOLDERS = {"Ants": "R&D <b>", "Bees": "R&D <b>", "Cows": "R&D <b> / Café", "Dogs": None}


def test_an_import_gives_totals_and_failures_first_and_retry_keeps_the_folder(sb, cy, bob, opml):
    sb.fail("web", "/Bees.xml", "error", times=None)

    answer = send(cy, opml)

    assert answer.text.startswith("4 feeds: 1 could not be read, 3 added.")
    assert answer.text.index("Bees.xml") < answer.text.index("Ants")
    assert "Bees" not in str(list(Offer.objects.for_chat(cy.id).values()))
    sb.heal()
    bob.chat.press_data(answer.buttons[0].data)
    asked = len(sb.calls("web"))
    assert cy.press("Retry 1").text.startswith("1 feed: 1 added.") and len(sb.calls("web")) == asked + 1
    assert settings_of(cy, "folder__name") == FOLDERS and not sources_of(bob.id)


@pytest.mark.slow
def test_an_export_is_imported_as_it_was(sb, cy, bob, opml):
    send(cy, opml)
    sb.web.releases("django/django")
    cy.say("/watch django/django\nhn search: tea")
    cy.say("/export")

    send(bob, cy.told("sources.opml")[0].media.data)

    assert settings_of(bob, "folder__name") == FOLDERS | {"django/django": None}
    assert sources_of(bob.id).get(handle="django/django").kind == "github"


def test_a_folders_threshold_pause_and_removal(sb, cy, bob, opml):
    for person in (cy, bob):
        send(person, opml)
    untouched = list(sources_of(bob.id).order_by("pk").values())
    do(cy, ">/sources ants", "Ants", "Threshold", "3", "Pause")

    folder = do(cy, ">/sources", "Folders", "R&D <b> · 2", "Threshold", "9")
    assert "score of 9. 1 source keeps its own" in folder.text
    cy.say("/settings")
    cy.chat.press_data("threshold:4")
    run_bot()
    assert settings_of(cy, "threshold") == {"Ants": 3, "Bees": 9, "Cows": 4, "Dogs": 4}

    cy.press("Pause all", folder)
    assert settings_of(cy, "is_paused") == {"Ants": True, "Bees": True, "Cows": False, "Dogs": False}
    cy.press("Resume", folder)
    assert settings_of(cy, "is_paused") == {"Ants": True, "Bees": False, "Cows": False, "Dogs": False}

    for label in ("Remove", "Remove only the folder"):
        cy.press(label, folder)
    assert settings_of(cy, "threshold")["Bees"] == 4
    do(cy, ">/sources", "Folders", "Café", "Remove", "and its sources")
    assert set(settings_of(cy, "threshold")) == {"Ants", "Bees", "Dogs"} and not Folder.objects.for_chat(cy.id)
    assert list(sources_of(bob.id).order_by("pk").values()) == untouched


def test_a_source_is_moved_and_takes_its_new_folders_threshold(sb, cy):
    cy.run("watch", *(sb.web.feed(f"/{name}.xml", name).url for name in ("Ants", "Bees")))
    do(cy, ">/sources ants", "Ants", "Folder", "Name a folder", ">Éclairs", ">/sources", "Folders", "Éclairs")
    do(cy, "Threshold", "8", ">/sources bees", "Bees", "Folder", "Name a folder")

    assert "limit is 100" in cy.say("x" * 101).text
    assert "score of 8, as its folder has it" in cy.say("éclairs").text
    assert "2 sources match" in cy.say("/sources ECLAIR").text
    assert "None of your sources" in cy.say("/sources <wasps>").text


def test_two_sources_with_one_name_are_told_apart_without_showing_a_key(sb, cy):
    feeds = [sb.web.feed(path, "News") for path in ("/sport.xml", "/world.xml")]
    cy.run("watch", feeds[0].url, f"{feeds[1].url}?token=s3cr3tKey99", sb.web.feed("/other.xml", "Other").url)

    assert labels(cy.say("/accounts"))[:3] == ["News (sport.xml) · 6+", "News (world.xml?token=…) · 6+", "Other · 6+"]
    assert "world.xml" in cy.press("world").text
