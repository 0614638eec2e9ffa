"""The real embedding models, through whole cycles on feeds captured from real sites. No link in those is followed."""

import pytest

from tenants.clients.web.deadline import Deadline
from tests.real.programs import installed
from tests.real.readers import Reader
from tests.real.test_feeds import SAMPLES, pytestmark, serve  # noqa: F401
from twitter.models import Item
from twitter.ranking.builtin.finding import by_meaning


@pytest.fixture
def reader(sb, clock, settings):
    folder = installed("ranking") or pytest.skip("run `tests/real/install ranking`")
    settings.RANKING_MODEL, settings.RANKING_MULTILINGUAL_MODEL = str(folder / "english"), str(folder / "multilingual")

    def reader(chat_id, interests, language):
        person = Reader.joined(sb, clock, chat_id, f"user{chat_id}")
        person.run("add_user", "--interests", interests, "--language", language, stdin="")
        person.run("watch", *(serve(sb, name) for name in SAMPLES), "--catch-up")
        assert person.next_digest()
        return person

    return reader


def ranked(person):
    return list(Item.objects.for_chat(person.id).select_related("source").order_by("-relevance"))


def one(items, words):
    return next(item for item in items if words in item.title)


def test_an_english_reader_gets_their_interests_and_whatever_the_model_cannot_read(reader):
    cy = reader(3, "databases, physics, no crime", "en")
    items = ranked(cy)

    best = " ".join(item.title for item in items[:6])
    assert "Snowflake is the DBMS" in best and "Quantum Entanglement" in best
    assert one(items, "NYC cops").reason == "You said no to “crime”."
    assert not one(items, "NYC cops").announced_at and not one(items, "Instagram for Windows").announced_at
    assert all(one(items, words).announced_at for words in ("Glasfaserförderung", "Цитата", "Empleo Público", "امریکی"))
    assert "the Moon" in by_meaning(cy.tenant, "lunar missions", items, Deadline(60))[0].title


def test_a_spanish_reader_gets_their_interests_from_feeds_in_other_languages(reader):
    items = ranked(reader(4, "bases de datos, física cuántica", "es"))

    assert all(one(items[: len(items) // 4], words).announced_at for words in ("InfluxDB", "Snowflake", "Quantum"))
    assert one(items, "Quantum Entanglement").reason == "Cercano a tu interés por «física cuántica»."
    assert not one(items, "NYC cops").announced_at
