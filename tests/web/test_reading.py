"""The stream and the sources."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.web.browsing import Browser
from twitter.models import Feedback, Item, Source


def add_items(person, scores, *, days_ago=0, **fields):
    source, _ = Source.objects.for_chat(person.id).get_or_create(
        kind="feed", key="site", handle="Site", is_person=False
    )
    at, first = timezone.now() - timedelta(days=days_ago), Item.unscoped.count()
    return Item.objects.for_chat(person.id).bulk_create(
        Item(
            source=source,
            key=name,
            title=name,
            score=score,
            posted_at=at,
            scored_at=at,
            **{"article": name, "status": "announced", **fields},
        )
        for number, score in enumerate(scores, first)
        for name in [f"Item {number}"]
    )


def titles(web):
    return web.page.xpath("//article/h3/a/text()")


def test_the_stream_is_ranked_by_day_folded_and_has_an_end(clock, web, ada, bob):
    today, earlier = add_items(ada, [6, 9, 7] * 9), add_items(ada, [10] * 25, days_ago=2)
    add_items(ada, [6], same_story_as=today[1])
    add_items(ada, [6], status="picked", article=today[4].article)
    (missed,), _ = add_items(ada, [5], status="low"), add_items(bob, [10])

    seen = titles(web.open("/app/"))
    assert web.text.count("Also in") == 2
    add_items(ada, [10])
    while "Read on" in web.text:
        seen += titles(web.follow("Read on"))

    ranked = [*sorted(today, key=lambda item: (item.score, item.pk), reverse=True), *earlier[::-1]]
    assert seen == [item.title for item in ranked] and "That is everything" in web.text
    assert titles(web.follow("Near misses")) == [missed.title]


@pytest.mark.slow
def test_an_item_is_rated_saved_found_and_drafted_from_once(sb, web, ada, bob):
    sb.x.post(ada.watch("nasa"), "We landed on the moon [score 9]")
    ada.cycle()
    web.open("/app/").press("Less like this")
    assert Feedback.unscoped.get().liked is False and web.page.xpath("//form[contains(@class, 'handled')]")
    web.press("Less like this")
    assert not Feedback.unscoped.exists()

    assert "We landed" in web.press("Save").follow("Saved").text and "We landed" in ada.say("/saved").text
    assert "1 found" in web.press("Search", q="MOON").text and not titles(Browser(bob.id).open("/app/?q=moon"))
    _, url, form = web.form(web.find("//button", "Draft"))
    web.client.post(url, form)
    web.press("Draft")
    assert web.fields == [ada.drafts.get().text] and sum(each.kind == "write" for each in sb.gemini.prompts) == 1


@pytest.mark.slow
def test_an_article_is_fetched_and_summarised_and_a_failure_is_told(sb, web, ada):
    words = "The lamp hums, and so the ships notice it sooner than they did. " * 9
    link = sb.web.page("/story", f"<html><body><article><p>{words}</p></article></body></html>")
    (whole,), (gone,) = add_items(ada, [9], link=link), add_items(ada, [9], link=f"{link}-gone")
    assert "The lamp hums" in web.open(f"/app/items/{whole.pk}/").press("Read the whole article").text
    assert "In short" in web.press("Summarise").text
    assert "could not read the article" in web.open(f"/app/items/{gone.pk}/").press("Read the whole article").text


@pytest.mark.slow
def test_a_source_on_x_is_priced_before_it_is_added(sb, web, ada):
    sb.x.add_user("nasa")
    bill, feed = sb.x.bill(ada.x), sb.web.feed("/blog.xml", "A blog")
    assert "Watching from now on: A blog" in web.open("/app/sources/").press("Add", text=feed.url).text
    assert "$0.01 to look up @nasa" in web.press("Add", text="@nasa").text and sb.x.bill(ada.x) == bill
    assert "@nasa" in web.press("Add · $0.01").text and "@nasa" in ada.say("/sources").text + str(ada.last.buttons)
    assert "404" in web.press("Add", text=f"{feed.url}-gone").text and web.url == "/app/sources/"
    assert "Hacker News" in web.press("Add", text="snail racing").text


@pytest.mark.slow
def test_many_sources_are_found_and_changed_at_once(web, ada, bob):
    for person in (ada, bob):
        names = [f"{kind} {number:02}" for kind in ("Blog", "News") for number in range(45)]
        Source.objects.for_chat(person.id).bulk_create(
            Source(kind="feed", key=name, handle=name, is_person=False) for name in names
        )
    own = Source.objects.for_chat(ada.id)
    own.filter(handle="News 40").update(last_error="It answered 500.")
    own.filter(handle="News 01").update(is_paused=True)
    assert web.open("/app/sources/").page.xpath("//label//b/text()")[:2] == ["News 40", "Blog 00"]

    (newest,) = web.press("Search", q="news").page.xpath("//input[@name='every']/@value")
    own.create(kind="feed", key="late", handle="News that came later")
    assert "Removed 45 sources" in web.press("Remove", every=newest).text
    assert Source.unscoped.filter(is_removed=True).count() == 45
    web.press("Undo")
    assert list(Source.unscoped.filter(is_paused=True).values_list("handle", "is_removed")) == [("News 01", False)]
    web.press("Move", source=[each.pk for each in own[:2]], name="Tech").open("/app/sources/").follow("Tech")
    assert "All 2 sources" in web.text


def test_a_writer_sees_a_teams_sources_and_cannot_change_them(acme):
    acme.watch("nasa")
    writer = Browser(acme.wren.id).open("/app/sources/")
    form = {
        "csrfmiddlewaretoken": writer.client.cookies["csrftoken"].value,
        "do": "remove",
        "every": 10**9,
        "text": "@esa",
    }
    assert "@nasa" in writer.text and "Add" not in writer.buttons
    assert {writer.client.post(f"/app/sources/{page}/", form).status_code for page in ("add", "change")} == {403}
