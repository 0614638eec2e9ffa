from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tenants.context import open_context
from tests.digests.conftest import PROSE, Aggregator
from tests.support.people import do, labels
from twitter.articles.reading import read_item
from twitter.models import Item, PublicPage


def watch(news, *people):
    for person in people:
        person.run("watch", news.url)


def cycle(clock, *people):
    clock.advance(minutes=15)
    for person in people:
        person.cycle()


@pytest.mark.slow
def test_a_link_item_shows_its_site_and_discussion_and_is_read_once_for_all(sb, ada, bob, news, clock):
    watch(news, ada, bob)
    link = news.add("A tiny database [score 9]")

    cycle(clock, ada, bob)

    assert ada.last.text.splitlines()[2:4] == [
        "1. A tiny database [score 9]",
        f"{sb.web.url.removeprefix('http://')} via Link News · discussion · 9/10",
    ]
    assert ada.last.links == [link, "https://news.example/item?id=1"] and "Comments" not in ada.last.text
    assert "five hundred lines" in sb.gemini.prompts[0].data[0]["text"]
    assert "five hundred lines" in bob.press("Read").text
    for _ in range(2):
        assert "Simulated summary" in ada.press("Summarise", ada.digests[0]).text
    ada.press("1 Draft")
    summary, draft = (prompt.data for prompt in sb.gemini.prompts[2:])
    assert all("five hundred lines" in request["source"]["text"] for request in (summary, draft))
    assert news.articles_read == ["/articles/1"]


@pytest.mark.usefixtures("model")
def test_only_a_promising_headline_has_its_article_read_before_it_is_ranked(cy, news, clock):
    cy.tenant.change(interests="databases")
    watch(news, cy)
    link = news.add("Postgres vacuum tips", "A faster postgres query planner needs an index. " * 6)
    news.add("A sourdough loaf from the oven")

    cycle(clock, cy)

    assert news.articles_read == ["/articles/1"] and cy.last.links[0] == link


def test_a_feed_on_a_private_host_has_no_outside_page_read_unasked(sb, ada, clock):
    feed = sb.web.feed("/feed")
    ada.tenant.change(interests="databases")
    watch(feed, ada)
    feed.add("Two tiny databases [score 9]", link="https://outside.example/databases")

    cycle(clock, ada)

    assert ada.digests and not PublicPage.objects.exists()


def test_an_article_is_read_through_the_guard(cy, news, clock, settings):
    watch(news, cy)
    news.add("A tiny database")
    cycle(clock, cy)
    settings.ALLOW_PRIVATE_HOSTS = []

    assert "not a public address" in cy.press("Read").text and news.articles_read == []


@pytest.mark.slow
def test_two_users_who_ask_at_once_share_one_request(sb, ada, bob, news, clock):
    watch(news, ada, bob)
    news.add("A tiny database [score 9]")
    cycle(clock, ada, bob)
    PublicPage.objects.all().delete()
    Item.unscoped.update(page_text="")
    sb.latency["web"] = 0.2

    def read(person):
        with open_context(person.id) as context:
            text = read_item(context, Item.objects.for_chat(person.id).get())
        connection.close()
        return text

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(read, (ada, bob))) == [(PROSE * 4).strip()] * 2
    assert len(news.articles_read) == 2


def test_a_private_feeds_article_is_read_only_when_asked_and_shared_with_no_one(sb, ada, clock):
    news = Aggregator(sb, "/news?key=s3cr3tK3y9xQ")
    watch(news, ada)
    news.add("A tiny database [score 9]", PROSE * 3 + "Your key is s3cr3tK3y9xQ today.")
    cycle(clock, ada)
    assert news.articles_read == []

    text = ada.press("Read").text

    assert "five hundred lines" in text and "s3cr3t" not in text and not PublicPage.objects.exists()


@pytest.mark.slow
def test_a_long_article_is_read_whole_a_page_at_a_time(cy, news, clock):
    watch(news, cy)
    paragraphs = [f"Paragraph {number} <b>& {PROSE}{'😀' * 300}" for number in range(20)]
    news.add("A long one", "\n".join(paragraphs))
    cycle(clock, cy)

    page = cy.press("Read")
    pages = [page.text]
    while "More ›" in labels(page):
        pages.append(cy.press("More ›").text)

    assert cy.last == page and len(pages) > 2 and "".join(pages).count("😀") == 6000
    assert all(f"Paragraph {number} <b>&" in "".join(pages) for number in range(20))


@pytest.mark.slow
def test_an_article_that_cannot_be_read_is_said_to_be_so(sb, ada, news, clock):
    watch(news, ada)
    news.add("A tiny database [score 9]", None)
    cycle(clock, ada)
    digest, asked = ada.last, len(sb.gemini.prompts)

    assert all("could not read the article" in ada.press(label, digest).text for label in ("Read", "Summarise"))
    assert len(sb.gemini.prompts) == asked
    ada.press("1 Draft")

    assert "error 404" in ada.told("from its headline alone")[0].text and ada.drafts.count() == 1


def test_with_no_model_a_draft_is_the_headline_and_the_link(cy, news, clock):
    watch(news, cy)
    link = news.add("A tiny database")
    cycle(clock, cy)
    assert "Summarise" not in labels(cy.last)

    card = do(cy, "1 Draft")

    assert f"A tiny database {link}" in card.text and "Edit" in labels(card)
    assert not [label for label in labels(card) + labels(do(cy, "Add image")) if "Rewrite" in label or "$" in label]
    assert "Gemini to make" not in cy.last.text
    assert news.articles_read == []
