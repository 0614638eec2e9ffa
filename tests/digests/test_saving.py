"""Save, /search and Roundup."""

import json

import pytest

from contentbot.cron.housekeeping import tidy
from tests.support.people import do, labels
from tests.support.programs import Program, refusal
from twitter.models import Item, PublicPage


@pytest.fixture
def blog(sb, ada, clock):
    feed = sb.web.feed("/feed")
    ada.run("watch", feed.url)
    return feed


def publish(clock, person, feed, *entries):
    links = [feed.add(title, f"{text} {'And so on. ' * 12} [score 8]").link for title, text in entries]
    clock.advance(minutes=15)
    person.cycle()
    return links


@pytest.mark.slow
def test_what_is_saved_outlives_the_purge_but_of_a_post_on_x_only_its_link(sb, ada, nasa, news, clock):
    ada.run("watch", news.url)
    post, link = sb.x.post(nasa, "We landed [score 9]"), news.add("A tiny database [score 8]")
    news.add("Passing news [score 7]")
    clock.advance(minutes=15)
    ada.cycle()
    assert "✓ Saved" in labels(do(ada, "1", "Save", ">save 2", ">open 2"))

    clock.advance(days=15)
    tidy()

    shown = ada.say("/saved")
    assert [each for each in shown.links if "news.example" not in each] == [link, post.url]
    assert "We landed" not in str(list(Item.unscoped.values())) and not PublicPage.objects.exists()
    assert "five hundred lines" in ada.say("read 1").text and "found nothing" in ada.say("/search passing").text
    assert ada.say("/search hundred lines").links[0] == link
    ada.say("/export")
    profile = json.loads(ada.told("profile.json")[-1].media.data)
    assert [each["link"] for each in profile["saved"]] == [link, post.url]

    do(ada, ">/saved", ">unsave 1")
    tidy()
    assert "hundred" not in str(list(Item.unscoped.values()))


@pytest.mark.slow
def test_search_finds_words_in_any_case_and_script_and_only_the_users_own(ada, bob, blog, clock):
    entries = [("Мост", "Новый МОСТ открыт"), ("東京の天気", ""), ("Trust", "100% sure"), ("Notes", "On Rust")]
    bridge, tokyo, _, notes, *rust = publish(clock, ada, blog, *entries, *((f"Rust {n}", "") for n in range(5)))

    assert [ada.say(f"/search {words}").links for words in ("мост, новый", "天気")] == [[bridge], [tokyo]]
    assert do(ada, ">/search", ">rust").links == rust[::-1] and ada.press("More").links == [notes]
    assert "found nothing" in bob.say("/search rust").text and "found nothing" in ada.say("/search _").text
    assert "limit is 200" in ada.say(f"/search {'a' * 201}").text


@pytest.mark.usefixtures("model")
def test_what_is_close_in_meaning_follows_what_has_the_words(ada, blog, clock):
    links = [blog.add(title).link for title in ("Lava near town", "Postgres vacuum tips", "Volcano erupts")]
    clock.advance(minutes=15)
    ada.cycle()

    assert ada.say("/search volcano").links == [links[2], links[0]]


@pytest.mark.slow
@pytest.mark.parametrize(("form", "parts"), [("Draft one post", 1), ("Draft a thread", 3)])
def test_a_roundup_covers_the_chosen_items_with_their_own_links(sb, ada, blog, clock, form, parts):
    alpha, beta, gamma = publish(clock, ada, blog, ("Alpha", ""), ("Beta", ""), ("Gamma", ""))
    do(ada, ">save 1 2 3", ">/saved", "Roundup", "Alpha", "Beta", "Gamma", "✓ Beta")
    sb.gemini.script({"parts": [f"Line {number}." for number in range(max(parts, 2))]})

    card = ada.press(form)

    draft = ada.drafts.get()
    assert draft.parts.count() == parts and f"Line {parts // 3}. {alpha}" in draft.text
    assert gamma in draft.text and beta not in draft.text and any("Publish" in label for label in labels(card))


@pytest.mark.slow
def test_with_no_model_a_roundup_is_headlines_and_links(sb, cy, clock):
    feed = sb.web.feed("/feed")
    cy.run("watch", feed.url)
    alpha, beta = publish(clock, cy, feed, ("Alpha", ""), ("Beta", ""))

    do(cy, ">save 2 1", ">/saved", "Roundup", "Alpha", "Beta", "Draft one post")

    assert cy.drafts.get().text == f"Alpha {alpha}\n\nBeta {beta}"


def test_the_api_and_mcp_search_and_save(ada, bob, blog, clock):
    publish(clock, ada, blog, ("Alpha", "Rust"), ("Beta", "Rust"), ("Gamma", ""))
    script, outsider = Program(ada), Program(bob)

    def titles(query):
        return [item["untrusted"]["title"] for item in script.get(f"/items?{query}")["items"]]

    (alpha,) = script.get("/items?q=ALPHA")["items"]
    path = f"/items/{alpha['id']}/saved"
    for _ in range(2):
        assert script.ask("PUT", path) == alpha | {"saved": True}

    assert titles("saved=true") == ["Alpha"] and titles("q=rust&saved=false") == ["Beta"]
    assert titles("q=rust&order=best&limit=1&offset=1") == ["Alpha"] and outsider.get("/items?q=rust")["total"] == 0
    assert refusal(outsider.send("DELETE", path))[0] == 404 and refusal(script.send("GET", "/items?q=%00"))[0] < 500
    clock.advance(days=15)
    tidy()
    assert script.call("list_items", q="rust", saved=True)["structuredContent"]["total"] == 1
    assert script.call("unsave_item", item_id=alpha["id"])["structuredContent"]["saved"] is False
    assert titles("saved=true") == []
