"""Ranking with no key. The model is a tiny one, on a hub on loopback; tests/real has the real ones."""

import json

import pytest
from django.core.management import CommandError

from tests.ranking import tiny_model
from tests.support.people import Person, command, labels
from twitter.models import Embedding, Item, PublicEmbedding
from twitter.ranking.builtin import fetching
from twitter.ranking.builtin.interests import parse_interests

POSTGRES, BITCOIN, LOAF = "Postgres vacuum tips", "Bitcoin and Ethereum rally", "A sourdough loaf from the oven"


def publish(sb, name="tiny/english"):
    for path, content in tiny_model.files().items():
        sb.web.page(f"/{name}/resolve/main/{path}", content, "application/octet-stream")


@pytest.fixture
def hub(sb, settings, tmp_path):
    """It is empty until a model is published."""
    settings.HF_ENDPOINT, settings.MODELS_FOLDER = sb.web.url, tmp_path / "models"
    settings.RANKING_MODEL, settings.RANKING_MULTILINGUAL_MODEL = "tiny/english", "tiny/many"


@pytest.fixture
def model(sb, hub):
    publish(sb)


@pytest.fixture
def blog(sb):
    return sb.web.feed("/blog.xml")


@pytest.fixture
def keyless(sb, blog):
    def keyless(chat_id, interests, *options):
        person = Person(sb, chat_id, f"user{chat_id}")
        command("add_user", chat_id, "--interests", interests, *options, stdin="")
        person.run("watch", blog.url)
        return person

    return keyless


def post(feed, *titles):
    for title in titles:
        feed.add(title, "")


def item(person, title):
    return Item.objects.for_chat(person.id).get(title=title)


def shown(person):
    return set(Item.objects.for_chat(person.id).exclude(announced_at=None).values_list("title", flat=True))


@pytest.mark.slow
def test_each_user_gets_what_is_close_to_their_own_interests_from_one_embedding(sb, model, blog, keyless, clock):
    cy, di = keyless(3, "databases, no crypto"), keyless(4, "baking")
    post(blog, POSTGRES, BITCOIN, LOAF)
    clock.advance(minutes=15)

    cy.cycle()
    di.cycle()

    assert (shown(cy), shown(di)) == ({POSTGRES}, {LOAF})
    assert item(cy, POSTGRES).reason == "Close to your interest in “databases”."
    assert item(cy, BITCOIN).reason == "You said no to “crypto”."
    assert 1 > item(cy, POSTGRES).relevance > 0.5 > item(cy, LOAF).relevance > item(cy, BITCOIN).relevance > 0
    assert PublicEmbedding.objects.count() == 3 and len(sb.calls("web", "/model.onnx")) == 1

    cy.say("/forget")
    cy.press("Erase everything")
    assert set(Embedding.unscoped.values_list("chat", flat=True)) == {di.id}


def test_an_items_relevance_does_not_depend_on_what_came_with_it(model, blog, keyless, clock):
    cy = keyless(3, "databases")
    post(blog, BITCOIN, LOAF, POSTGRES)
    clock.advance(minutes=15)
    cy.cycle()
    di = keyless(4, "databases")
    post(blog, POSTGRES)
    clock.advance(minutes=15)

    di.cycle()

    assert item(di, POSTGRES).relevance == pytest.approx(item(cy, POSTGRES).relevance)


@pytest.mark.slow
def test_ratings_change_what_is_already_waiting_for_the_next_digest(model, blog, keyless, clock):
    cy, di = keyless(3, "databases"), keyless(4, "databases")
    post(blog, POSTGRES, LOAF)
    clock.advance(minutes=15)
    for person in (cy, di):
        person.tenant.change(digest_times=["11:00"])
        person.cycle()
    card = cy.say("/rate")
    for _ in range(2):
        card = cy.press("👍" if LOAF in card.text else "👎")
    assert "That was the last" in card.text
    post(blog, "Sourdough starter baking")
    clock.advance(minutes=50)

    cy.cycle()
    di.cycle()

    assert (shown(cy), shown(di)) == ({"Sourdough starter baking"}, {POSTGRES})
    assert item(cy, "Sourdough starter baking").reason == f"Like “{LOAF}”, which you liked."


@pytest.mark.slow
def test_ten_items_to_rate_cover_every_subject(model, blog, keyless, clock):
    cy = keyless(3, "")
    post(blog, BITCOIN, LOAF, *(f"Postgres index tips {number}" for number in range(20)))
    clock.advance(minutes=15)
    cy.cycle()

    cards = [cy.say("/rate").text, *(cy.press("Skip").text for _ in range(10))]

    assert "10 left" in cards[0] and "That was the last" in cards[10]
    assert BITCOIN in "".join(cards[:3]) and LOAF in "".join(cards[:3])


def test_what_the_model_cannot_read_is_shown_at_any_threshold(model, blog, keyless, clock):
    cy = keyless(3, "databases")
    cy.say("/settings")
    cy.press("Threshold")
    cy.say("10")
    foreign = {"Новая версия вышла сегодня", "Llega otra versión del servidor"}
    post(blog, LOAF, *foreign)
    clock.advance(minutes=15)

    cy.cycle()

    assert shown(cy) == foreign and "Ranked by its words alone" in item(cy, min(foreign)).reason


@pytest.mark.slow
@pytest.mark.parametrize("junk", [None, "<html>Sign in to this Wi-Fi</html>"])
def test_without_the_model_words_rank_and_it_is_told_once_and_tried_again(
    sb, hub, blog, keyless, clock, monkeypatch, junk
):
    monkeypatch.setattr(fetching, "RETRY_SECONDS", -1)
    for path in tiny_model.files() if junk else ():
        sb.web.page(f"/tiny/english/resolve/main/{path}", junk)
    cy = keyless(3, "databases, no crypto")
    for titles in (["Tuning a database", "Crypto rally"], [LOAF]):
        post(blog, *titles)
        clock.advance(minutes=15)
        cy.cycle()

    assert shown(cy) == {"Tuning a database", LOAF} and len(cy.told("words alone, which is rougher")) == 1
    assert item(cy, "Tuning a database").score > item(cy, LOAF).score

    publish(sb)
    post(blog, POSTGRES)
    clock.advance(minutes=15)
    cy.cycle()
    assert cy.told("has its model") and "Close to" in item(cy, POSTGRES).reason


def test_near_duplicates_from_other_sources_fold_into_one_story(sb, model, blog, keyless, clock):
    cy, paper = keyless(3, ""), sb.web.feed("/paper.xml")
    cy.run("watch", paper.url)
    story, retold = "Volcano erupts near town in Iceland overnight", "Iceland volcanic eruption begins near town"
    post(blog, story, "Postgres 17 query planner is faster")
    post(paper, retold, "Postgres 18 query planner is faster", LOAF)
    clock.advance(minutes=15)

    cy.cycle()

    echo = Item.objects.for_chat(cy.id).exclude(same_story_as=None).get()
    assert {echo.title, echo.same_story_as.title} == {story, retold}


def test_it_stands_in_for_what_the_language_model_will_not_score_and_says_so(sb, model, ada):
    ada.tenant.change(interests="databases")
    nasa = ada.watch("nasa")
    for text in (POSTGRES, LOAF):
        sb.x.post(nasa, f"{text} and the best of this [blocked]")

    ada.cycle()

    close, far = Item.objects.for_chat(ada.id).exclude(announced_at=None).order_by("pk")
    assert close.score >= 6 > far.score and "Ranked without your model: Gemini" in far.reason
    assert not PublicEmbedding.objects.exists()


class TestLanguage:
    def test_it_picks_the_model_and_words_the_reasons(self, sb, hub, blog, keyless, clock):
        publish(sb, "tiny/many")
        cy = keyless(3, "databases", "--language", "es")
        post(blog, POSTGRES)
        clock.advance(minutes=15)

        cy.cycle()

        assert item(cy, POSTGRES).reason == "Cercano a tu interés por «databases»." and not sb.calls("web", "english")

    def test_a_model_is_asked_for_reasons_and_drafts_in_it(self, sb, ada):
        ada.say("/settings")
        ada.press("Language")
        assert "don’t know that language" in ada.say("Elvish").text
        assert "Language: Portuguese" in ada.say("português").text
        sb.x.post(ada.watch("nasa"), "News [score 8]")
        ada.cycle()
        ada.press("1 Draft")

        scoring, drafting = (json.dumps(prompt.data) for prompt in (sb.gemini.prompts[0], sb.gemini.prompts[-1]))
        assert '"reason_language": "Portuguese"' in scoring and '"language": "Portuguese"' in drafting

    def test_a_newcomer_is_offered_telegrams_and_setup_goes_on(self, sb, settings):
        settings.SIGNUP = "open"
        cy = Person(sb, 3, "cy")
        cy.chat.user["language_code"] = "pt-br"
        cy.say("/start")
        assert "I read Portuguese" in labels(cy.chat.messages[0]) and not cy.tenant.language

        cy.press("I read Portuguese", cy.chat.messages[0])
        cy.say("futebol")

        assert (cy.tenant.language, cy.tenant.interests) == ("pt", "futebol")

    def test_an_unknown_code_adds_nobody(self, sb):
        with pytest.raises(CommandError, match="two-letter code"):
            command("add_user", 3, "--language", "xx", stdin="")
        with pytest.raises(CommandError, match="no user"):
            command("evaluate_scoring", 3)


@pytest.mark.parametrize(
    ("typed", "wanted", "unwanted"),
    [
        ("no crypto, databases\nC++", ["databases", "C++"], ["crypto"]),
        ("I like Rust but not crypto or politics. Less sport", ["Rust"], ["crypto", "politics", "sport"]),
        ("No crypto, sport or gossip", [], ["crypto", "sport", "gossip"]),
        ("anything but sport", [], ["sport"]),
        ("no-code tools, NoSQL, -crypto", ["no-code tools", "NoSQL"], ["crypto"]),
        ("ciencia, nada de fútbol", ["ciencia"], ["fútbol"]),
        ("Technik; keine Politik", ["Technik"], ["Politik"]),
        ("наука, без политики", ["наука"], ["политики"]),
        ("映画、仮想通貨以外", ["映画"], ["仮想通貨"]),
    ],
)
def test_interests_can_say_no(typed, wanted, unwanted):
    found = parse_interests(typed)

    assert [[each.name for each in found if each.is_wanted == side] for side in (True, False)] == [wanted, unwanted]
