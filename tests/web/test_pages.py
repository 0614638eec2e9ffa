"""What holds for every page."""

import re
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from contentbot import web as package
from contentbot.demo import history
from publishing.models import Mention, Part
from twitter.models import Folder, Item, Source

MARKUP = '<img src=x onerror="alert(1)">'
QUERIES = {
    "": 11,
    "?view=saved": 10,
    "?view=missed": 10,
    "items/{item}/": 10,
    "sources/": 9,
    "drafts/": 9,
    "drafts/?view=published": 9,
    "drafts/new/": 7,
    "drafts/{draft}/": 19,
    "drafts/{draft}/send/": 18,
    "drafts/{scheduled}/move/": 18,
    "calendar/": 9,
    "calendar/?view=month": 9,
    "inbox/": 16,
    "results/": 11,
    "you/": 7,
}


def addresses(person):
    scheduled = person.deliveries.filter(status="scheduled").first().draft_id
    ids = {
        "item": Item.objects.for_chat(person.id).first().pk,
        "draft": person.drafts.last().pk,
        "scheduled": scheduled,
    }
    return {name: f"/app/{name.format(**ids)}" for name in QUERIES}


@pytest.mark.slow
def test_each_page_makes_a_fixed_number_of_queries_and_shows_text_as_text(clock, sb, web, ada, monkeypatch):
    def queries():
        for name, url in pages.items():
            with CaptureQueriesContext(connection) as captured:
                response = web.client.get(url)
            assert response.status_code == 200 and MARKUP not in response.text and '"javascript:' not in response.text
            yield name, len(captured)

    history.invent(sb, ada.tenant)
    Item.unscoped.update(saved_at=timezone.now())
    pages = addresses(ada)
    assert dict(queries()) == QUERIES

    monkeypatch.setattr(
        history, "SITES", {(f"{title} 2", folder): each for (title, folder), each in history.SITES.items()}
    )
    monkeypatch.setattr(history, "MENTIONS", ())
    history.invent(sb, ada.tenant)
    Item.unscoped.update(title=MARKUP, text=MARKUP, reason=MARKUP, link="javascript:1", discussion="javascript:1")
    Source.unscoped.update(name=MARKUP, handle=MARKUP, last_error=MARKUP)
    Folder.unscoped.filter(name="Sport").update(name=MARKUP)
    Part.unscoped.update(text=f"</textarea>{MARKUP}", url="javascript:1")
    Mention.unscoped.update(author=MARKUP, text=MARKUP, url="javascript:1")
    # Sources that share a name are told apart in one more query, however many they are.
    assert dict(queries()) == QUERIES | {"sources/": QUERIES["sources/"] + 1}


def test_no_template_uses_what_the_policy_would_silently_break():
    banned = re.compile(r"""\sstyle=|<style|\shx-on|js:|hx-trigger="[^"]*\[|\son[a-z]+=|\|safe\b""")
    templates = list(Path(package.__file__).parent.rglob("*.html"))
    assert templates and [path.name for path in templates if banned.search(path.read_text())] == []
