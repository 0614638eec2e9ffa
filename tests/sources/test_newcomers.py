"""What someone meets who types freely, comes back after a while, or has no X or no model."""

from urllib.parse import quote

import pytest

from tests.sources.conftest import announced
from tests.support.people import Person, command, key_lines, labels
from twitter.sources import kinds_of
from twitter.watchlist.naming import sort_names


@pytest.mark.parametrize(
    ("text", "handles", "addresses"),
    [
        ("1. @nasa\n2) @esa", ["nasa", "esa"], []),
        ("- @nasa\n• @esa 🙏", ["nasa", "esa"], []),
        ("who I follow", [], []),
        ("@a and/or @b", ["a", "b"], []),
        ("@a,a.example/feed,b.example/feed", ["a"], ["a.example/feed", "b.example/feed"]),
        ("a.example/tags/x,y.xml", [], ["a.example/tags/x,y.xml"]),
        ("r/python", [], ["reddit.com/r/python"]),
        ("[My blog](https://a.example/feed)", [], ["https://a.example/feed"]),
        ("(https://a.example/Go_(game))", [], ["https://a.example/Go_(game)"]),
    ],
)
def test_ways_of_typing(text, handles, addresses):
    named = sort_names(text)

    assert (named.handles, named.addresses, named.unreadable) == (handles, addresses, [])


@pytest.mark.parametrize("link", ["a.example/@me/tagged/cats.rss", "github.com/a/b/commits/main.atom?token=1"])
def test_a_feed_under_a_profile_or_a_repository_is_that_feed(link):
    assert kinds_of(link) == ["feed"]


def test_watching_again_does_not_bring_what_was_posted_meanwhile(sb, cy, clock):
    author = sb.mastodon.add_user("author")
    cy.run("watch", author.address)
    cy.say("/accounts")
    for label in ("@author", "Remove", "Yes, remove"):
        cy.press(label)
    for number in range(45):
        sb.mastodon.post(author, f"Meanwhile {number}")
    clock.advance(days=2)
    cy.run("watch", author.address)
    sb.mastodon.post(author, "News")

    cy.cycle()

    assert announced(cy) == ["News"]


def test_a_feeds_own_address_is_never_a_link(sb, cy):
    feed = sb.web.feed("/SECRET.xml")
    cy.run("watch", feed.url)
    feed.add("A letter", link="#1")

    cy.cycle()

    assert announced(cy) == ["A letter"] and "SECRET" not in str(sb.calls("telegram", "send")[-1].json)


def test_a_page_of_long_links_still_arrives(sb, cy):
    cy.tenant.change(page_size=10)
    feeds = [sb.web.feed(f"/{number}") for number in range(4)]
    cy.run("watch", *(feed.url for feed in feeds))
    for story in range(10):
        for feed in feeds:
            feed.add(f"Story {story} in {feed.url}", link=f"https://example.com/{story}/{'a' * 900}")

    cy.cycle()

    assert cy.digests and cy.told("Story 9")


def test_without_x_a_draft_opens_in_x_and_cannot_be_scheduled(sb):
    dee, feed = Person(sb, 4004, "dee"), sb.web.feed("/feed")
    command("add_user", dee.id, stdin=key_lines({"GEMINI_API_KEY": dee.gemini_key}))
    dee.run("watch", feed.url)
    item = feed.add("News [score 9]")
    dee.cycle()

    card = dee.press("1 Draft")

    assert labels(card)[:3] == ["Connect X", "Open in X · free", "Edit"]
    assert card.buttons[1].url.endswith(quote(item.link, safe=""))


def test_without_a_model_no_post_is_bought_and_no_picture_offered(sb):
    dee = Person(sb, 4004, "dee")
    command("add_user", dee.id, stdin=key_lines(dee.x_keys.as_env()))
    post = sb.x.post(dee.watch("nasa"), "Liftoff")

    assert "model" in dee.say(f"https://x.com/nasa/status/{post.id}").text and not sb.x.reads(dee.x)[post.id]
    dee.say("/accounts")
    assert "pictures" not in dee.press("@nasa").text + str(labels(dee.last))
