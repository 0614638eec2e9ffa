"""Feeds: finding them, sharing them, and announcing each item once."""

import gzip
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F

from tests.sources.conftest import announced
from tests.support.people import labels, run_bot
from twitter.models import Item, PublicEntry, PublicFeed
from twitter.polling import shared_feeds
from twitter.watchlist.watching import sources_of

LONG_AGO = datetime(2019, 5, 1, tzinfo=UTC)


@pytest.fixture
def blog(sb):
    feed = sb.web.feed("/blog.xml", "A <b> & Blog")
    feed.add("Before anyone watched")
    return feed


@pytest.mark.parametrize("format", ["rss", "atom", "json"])
def test_a_new_item_reaches_someone_with_no_keys(sb, cy, bob, format):
    feed = sb.web.feed("/feed", "Rockets", format)
    feed.add("Old news")
    assert "Watching from now on: Rockets" in cy.say(f"/watch {feed.url}").text
    item = feed.add("Q&A at AT&T", "<p>First</p><script>alert(1)</script><p>a &lt;b&gt; c</p>")

    cy.cycle()

    (digest,) = cy.digests
    assert "unscored" in digest.text and "Old" not in digest.text
    assert "1. Q&A at AT&T\n" in digest.text and digest.text.endswith("\nFirst a <b> c")
    assert cy.chat.button("Open")[1].url == item.link
    assert not sb.calls("x", "tweets") and not sb.gemini.prompts and not bob.chat.messages


def test_an_article_is_scored_folded_drafted_and_published_beside_x(sb, ada, blog):
    nasa = ada.watch("nasa")
    ada.run("watch", blog.url)
    ada.tenant.change(native_quotes=True)
    item = blog.add("Launch today [score 9] [story launch]", "<p>All the details</p>")
    sb.x.post(nasa, "We launch [score 7] [story launch]")
    dull = blog.add("Lunch [score 2]")

    ada.cycle()

    assert "1 post worth a look" in ada.last.text and "also @nasa" in ada.last.text
    assert "It scored 2" in ada.say(f"/why {dull.link}?utm_source=x").text
    ada.press("1 Draft")
    assert sb.gemini.prompts[-1].data["source"]["text"].endswith("All the details")
    ada.press("Publish")
    assert ada.drafts.get().status == "published" and ada.drafts.get().parts.get().outgoing_text.endswith(item.link)


def test_one_conditional_fetch_a_cycle_serves_every_watcher(sb, ada, cy, blog):
    ada.run("watch", blog.url)
    blog.add("Between the two [score 8]")
    cy.run("watch", blog.url)
    blog.add("For both [score 8]")
    sb.requests.clear()

    for person in (ada, cy, cy, ada):
        person.cycle()

    assert [call.status for call in sb.calls("web")] == [200, 304]
    assert announced(ada) == ["Between the two [score 8]", "For both [score 8]"]
    assert announced(cy) == ["For both [score 8]"]


def test_a_fetch_that_another_job_commits_at_the_last_moment_is_not_repeated(sb, ada, cy, blog, clock, monkeypatch):
    def let_a_rival_in(*args):
        monkeypatch.setattr(shared_feeds, "claim_feeds", claim)
        ada.cycle()
        # The rival read the clock before this job did, and committed after this job had looked.
        PublicFeed.objects.update(checked_at=F("checked_at") - timedelta(seconds=30))
        return claim(*args)

    for person in (ada, cy):
        person.run("watch", blog.url)
    blog.add("For both [score 8]")
    clock.advance(minutes=1)
    sb.requests.clear()
    claim = shared_feeds.claim_feeds
    monkeypatch.setattr(shared_feeds, "claim_feeds", let_a_rival_in)

    cy.cycle()

    assert len(sb.calls("web")) == 1
    assert announced(ada) == announced(cy) == ["For both [score 8]"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "odd",
    [
        {"at": None},
        {"id": None},
        {"id": "same"},
        {"id": None, "link": None, "at": None},
        {"id": "same", "at": None, "link": "https://example.com/same"},
        {"at": LONG_AGO},
        {"at": datetime(2099, 1, 1, tzinfo=UTC)},
    ],
    ids=str,
)
def test_odd_feeds_announce_each_item_once(sb, cy, odd):
    feed = sb.web.feed("/feed")
    feed.add("Zero", "0", **odd)
    cy.run("watch", feed.url)
    for titles in (["One"], ["Two", "Three"], []):
        for title in titles:
            feed.add(title, f"About {title}", **odd)
        cy.cycle()
    gone, feed.entries = feed.entries, []
    feed.add("Four", "About four", **odd)
    cy.cycle()
    feed.entries += gone
    cy.cycle()

    assert sorted(announced(cy)) == ["Four", "One", "Three", "Two"]


def test_new_ids_new_headlines_a_move_and_the_archive_are_not_news(cy, blog):
    cy.run("watch", blog.url)
    blog.add("One", "Its words")
    cy.cycle()

    for change in (
        lambda entry: {"id": f"v2:{entry.id}"},
        lambda entry: {"id": f"v3:{entry.id}", "title": f"{entry.title} (updated)"},
        lambda entry: {"id": f"v4:{entry.id}", "link": f"https://example.com/{entry.id}"},
    ):
        for entry in blog.entries:
            vars(entry).update(change(entry))
        cy.cycle()
    for number in range(30):
        blog.add(f"Archive {number}", at=LONG_AGO)
    cy.cycle()

    assert announced(cy) == ["One"]


def test_an_archive_is_told_of_and_comes_to_whoever_asks(ada, cy, blog):
    for person in (ada, cy):
        person.run("watch", blog.url)
    for number in range(11):
        blog.add(f"Archive {number}", at=LONG_AGO + timedelta(days=number))
    blog.add("News [score 8]")
    for person in (ada, cy, cy):
        person.cycle()
    assert announced(cy) == ["News [score 8]"]
    assert len(cy.told("looks like its archive")) == len(ada.told("the newest 11")) == 1

    cy.press("Send them")
    for person in (ada, cy):
        person.cycle()

    assert len(announced(cy)) == 12 and Item.objects.for_chat(ada.id).count() == 1


def test_an_article_in_two_feeds_is_one_item(sb, cy, blog):
    other = sb.web.feed("/other", "Aggregator")
    cy.run("watch", blog.url, other.url)
    link = blog.add("Same headline").link
    other.add("Same headline", link=f"{link}?utm_medium=rss")
    other.add("Their own headline", link=link)

    cy.cycle()

    assert "1 post worth a look" in cy.last.text and "also Aggregator" in cy.last.text


def test_a_flood_is_cut_short_and_told(cy, blog):
    cy.run("watch", blog.url)
    for number in range(205):
        blog.add(f"Item {number}")

    cy.cycle()

    assert len(announced(cy)) == 200 and len(cy.told("more than 200 new items")) == 1


@pytest.mark.slow
def test_a_failing_feed_backs_off_is_told_once_and_comes_back(sb, cy, blog, clock):
    healthy = sb.web.feed("/healthy")
    cy.run("watch", blog.url, healthy.url)
    blog.add("During the outage")
    sb.fail("web", "blog.xml", "error", times=None)
    sb.requests.clear()

    for number in range(12):
        healthy.add(f"Fine {number}")
        assert cy.cycle()["poll"] == {"name": "poll", "status": "ok", "count": 1, "error": None}
        clock.advance(minutes=15)
    assert len(sb.calls("web", "blog.xml")) == 5 and "error 503" in cy.say("/status").text
    sb.heal()
    clock.advance(hours=2)
    cy.cycle()

    assert len(cy.told("I can’t read A <b> & Blog")) == len(cy.told("I can read A <b> & Blog again")) == 1
    assert "During the outage" in announced(cy)


@pytest.mark.slow
def test_a_host_that_asks_for_a_rest_gets_it(sb, cy, clock):
    feeds = [sb.web.feed(f"/{number}") for number in range(30)]
    cy.run("watch", *(feed.url for feed in feeds))
    sb.fail("web", "", "rate_limit", times=None, seconds=3600)
    sb.requests.clear()

    for _ in range(3):
        cy.cycle()
        clock.advance(minutes=15)
    assert len(sb.calls("web")) <= 12
    sb.heal()
    feeds[-1].add("After the rest")
    clock.advance(minutes=16)
    cy.cycle()

    assert announced(cy) == ["After the rest"]


def test_resuming_starts_from_then(cy, blog, clock):
    cy.run("watch", blog.url)
    cy.say("/pause")
    clock.advance(hours=1)
    blog.add("While paused")
    clock.advance(hours=1)
    cy.say("/resume")
    clock.advance(minutes=1)
    blog.add("After")

    cy.cycle()

    assert announced(cy) == ["After"]


def test_catch_up_takes_the_latest_five_whatever_their_age(sb, ada, blog):
    blog.entries.clear()
    nasa = sb.x.add_user("nasa")
    for number in range(7):
        blog.add(f"Article {number} [score 8]", at=LONG_AGO + timedelta(days=number))
        sb.x.post(nasa, f"Post {number} [score 8]")

    ada.run("watch", blog.url, "nasa", "--catch-up")
    ada.cycle()
    ada.run("watch", blog.url, "--catch-up")
    ada.cycle()

    assert announced(ada) == [f"{kind} {number} [score 8]" for kind in ("Article", "Post") for number in range(2, 7)]


class TestFinding:
    def test_by_a_page_by_a_usual_path_and_through_a_move(self, sb, cy):
        sb.web.feed("/a/linked", "Linked")
        sb.web.feed("/b/index.xml", "Guessed")
        moved = sb.web.feed("/new", "Moved")
        links = '<link type="application/json" href="/wp-json/"><link type="application/rss+xml" href="linked">'
        addresses = [
            sb.web.page("/page", f'<base href="/a/">{links}'),
            sb.web.page("/b/", "<h1>No links</h1>").removeprefix("http://"),
            sb.web.page("/old", status=301, headers={"location": "/new"}),
        ]

        assert "Linked, Guessed, Moved." in cy.say(f"/watch {', '.join(addresses)}").text
        assert "Already watching: Moved" in cy.say(f"/watch {moved.url}").text

    def test_a_repository_gives_its_releases(self, sb, cy):
        releases = sb.web.releases("acme/rocket")
        assert "acme/rocket." in cy.say("/watch https://github.com/acme/rocket/tree/main acme/nothing").text
        assert "no public repository acme/nothing" in cy.last.text
        releases.add("v2.0", "Notes").title = "The big one"

        cy.cycle()

        assert announced(cy) == ["v2.0: The big one"]

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("body", "headers", "words"),
        [
            ("<h1>Hello</h1>", {}, "found no feed"),
            ("/etc/hostname", {}, "found no feed"),
            ('<rss version="2.0"><channel><title>Cut', {}, "cut off"),
            ('<!-- <a> --><!DOCTYPE r [<!ENTITY a "b">]><rss version="2.0"/>'.encode("utf-16"), {}, "XML entities"),
            (gzip.compress(bytes(16 * 2**20)), {"content-encoding": "gzip"}, "limit of 15 MB"),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_what_is_no_feed_is_named_and_the_rest_are_added(self, sb, cy, blog, body, headers, words):
        reply = cy.say(f"/watch {sb.web.page('/odd', body, headers=headers)} {blog.url}")

        assert words in reply.text and sources_of(cy.id).count() == 1

    @pytest.mark.slow
    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    def test_an_opml_file(self, sb, cy, blog, encoding):
        other = sb.web.feed("/other", "Other")
        urls = (blog.url, other.url, other.url, f"{sb.web.url}/dead?a=1&b=2", "ftp://example.com/feed")
        outlines = "".join(f'<outline text="Café & co" xmlUrl="{url}"/>' for url in urls)
        opml = f'<?xml version="1.0" encoding="UTF-8"?><opml><body><outline text="x">{outlines}</outline></body></opml>'

        cy.chat.send_document(opml.encode(encoding), "feeds.opml")
        run_bot()

        assert "Blog, Other." in cy.last.text and "error 404" in cy.last.text and "not a web address" in cy.last.text

    def test_too_many_are_refused_before_any_is_fetched(self, sb, cy, tmp_path):
        outlines = "".join(f'<outline xmlUrl="{sb.web.url}/{number}"/>' for number in range(501))
        (file := tmp_path / "feeds.opml").write_text(f"<opml><body>{outlines}</body></opml>")

        with pytest.raises(CommandError, match="the limit is 500"):
            cy.run("watch", "--opml", file)

        assert not sb.calls("web")


def test_export_purge_and_forget_cover_feeds(sb, ada, cy, blog, clock):
    for person in (ada, cy):
        person.run("watch", blog.url)
    blog.add("A title", "Some words")
    cy.cycle()
    cy.say("/export")
    assert blog.url.encode() in next(m for m in cy.chat.messages if "sources.csv" in m.text).media.data
    assert "A <b> & Blog · 6+" in labels(cy.say("/accounts"))

    clock.advance(days=15)
    cy.cycle()
    assert list(Item.objects.for_chat(cy.id).values_list("title", "text")) == [("", "")]
    assert not PublicEntry.objects.exists()

    for person, feeds_left in ((cy, 1), (ada, 0)):
        person.say("/forget")
        person.press("Erase everything")
        assert PublicFeed.objects.count() == feeds_left
