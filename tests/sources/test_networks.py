"""Bluesky and Mastodon, and what lies outside a post's text."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tenants.billing import ledger
from tenants.runtime import throttles
from tests.sources.conftest import announced
from tests.support.people import labels
from twitter.watchlist.watching import sources_of


class Network:
    def __init__(self, sb, name):
        self.sb, self.server = sb, getattr(sb, name)
        self.is_bluesky = name == "bluesky"
        self.post, self.follow = self.server.post, self.server.follow
        self.repost = self.server.repost if self.is_bluesky else self.server.boost

    def user(self, name):
        user = self.server.add_user(f"{name}.bsky.social" if self.is_bluesky else name)
        return user, f"@{user.handle}" if self.is_bluesky else user.address


@pytest.fixture(params=["bluesky", "mastodon"])
def net(request, sb):
    return Network(sb, request.param)


def scored(sb):
    return {post["text"]: post for prompt in sb.gemini.prompts if prompt.kind == "score" for post in prompt.data}


@pytest.mark.slow
def test_a_thread_is_one_item_and_others_talk_is_left_out(net, cy, bob):
    (author, handle), (other, _) = net.user("author"), net.user("other")
    net.post(author, "Before")
    cy.say(f"/watch {handle}")
    first = net.post(author, "One")
    second = net.post(author, "Two", reply_to=first)
    theirs = net.post(other, "Theirs", reply_to=second)
    net.repost(author, theirs)
    net.post(author, "And another thing", reply_to=net.post(author, "An answer", reply_to=theirs))
    cy.cycle()
    for number in range(45):
        second = net.post(author, f"More {number}", reply_to=second)
    cy.cycle()

    assert announced(cy) == ["\n\n".join(["One", "Two", *(f"More {number}" for number in range(45))])]
    assert "thread of 47" in cy.digests[0].text and len(cy.digests) == 1
    assert "in your digest" in cy.say(f"/why {second.url}").text and not bob.chat.messages


def test_a_profile_link_and_a_handle_are_one_source(net, cy):
    author, handle = net.user("author")

    cy.say(f"/watch {author.url}")

    assert f"Already watching: {handle}" in cy.say(f"/watch {handle.upper()}").text


def test_scoring_and_drafting_see_what_is_beside_the_text(sb, net, ada):
    (author, handle), (other, _) = net.user("author"), net.user("other")
    ada.run("watch", handle)
    net.post(author, "This. [score 9]", quote=net.post(other, "The east bridge shuts"))
    net.post(author, "Look", images=["A heron"])
    net.post(
        author, "Read https://example.com/a-long/path", link=("https://example.com/a-long/path", "Bridges considered")
    )

    ada.cycle()
    ada.press("1 Draft")

    posts = {text.split()[0]: post for text, post in scored(sb).items()}
    assert "east bridge" in posts["This."]["quoted"] and posts["Look"]["pictures"] == ["A heron"]
    assert posts["Read"]["link_title"] == "Bridges considered" and "a-long/path" in posts["Read"]["text"]
    assert "east bridge" in sb.gemini.prompts[-1].data["source"]["quoted"]


def test_a_content_warning_is_kept_and_hides_the_words(net, cy):
    author, handle = net.user("author")
    cy.run("watch", handle)
    net.post(author, "Grim", **({"labels": ["graphic-media"]} if net.is_bluesky else {"warning": "graphic media"}))

    cy.cycle()

    assert (
        "CW: graphic media" in cy.last.text and "<tg-spoiler>Grim" in net.sb.calls("telegram", "send")[-1].json["text"]
    )


def test_follows_are_previewed_first(net, cy, bob, clock):
    (reader, handle), people = net.user("reader"), [net.user(f"friend{number}")[0] for number in range(3)]
    for person in people:
        net.follow(reader, person)
        net.post(person, "Old")
    clock.advance(minutes=1)

    card = cy.say(f"/watch everyone that {handle} follows")
    assert "follows 3 accounts" in card.text and not sources_of(cy.id)
    bob.chat.press_data(card.buttons[0].data)
    cy.press("Watch all 3")
    clock.advance(minutes=1)
    net.post(people[0], "New")
    cy.cycle()

    assert announced(cy) == ["New"] and not sources_of(bob.id)


def test_an_author_who_hides_from_logged_out_readers_is_not_shown(sb, cy):
    shy, author = sb.bluesky.add_user("shy.bsky.social", labels=["!no-unauthenticated"]), sb.bluesky.add_user("a.test")
    assert "logged in" in cy.say("/watch @shy.bsky.social @a.test").text
    sb.bluesky.post(author, "Quoting", quote=sb.bluesky.post(shy, "Private thought"))
    cy.cycle()
    author.labels = ["!no-unauthenticated"]
    sb.bluesky.post(author, "Now hidden too")
    cy.cycle()

    assert announced(cy) == ["Quoting"] and not cy.told("Private thought") and cy.told("I can’t read @a.test")


def test_a_closed_mastodon_server_says_so(sb, cy):
    sb.mastodon.closed = True

    assert "without a login" in cy.say(f"/watch {sb.mastodon.add_user('author').address}").text


def test_a_profile_page_with_no_at_sign_is_known_by_the_actor_that_it_announces(sb, cy):
    author = sb.mastodon.add_user("author")

    cy.say(f"/watch {sb.mastodon.url}/author")

    assert [(account.kind, account.address) for account in sources_of(cy.id)] == [("mastodon", author.url)]


def test_a_short_page_is_not_taken_for_the_last(sb, cy):
    author = sb.mastodon.add_user("author")
    cy.run("watch", author.address)
    sb.mastodon.max_page = 2
    posts = [sb.mastodon.post(author, f"Post {number}") for number in range(5)]

    cy.cycle()

    assert announced(cy) == [post.text for post in posts]


def test_a_host_that_has_had_its_share_of_look_ups_is_named_plainly(sb, cy, bob):
    host = sb.mastodon.url.removeprefix("http://")
    throttles.count(f"look-ups:{cy.id}:{host}", seconds=840, events=900)

    answer = cy.say(f"/watch {sb.mastodon.add_user('author').address}").text

    assert f"{host} has had as many requests" in answer and "look-ups" not in answer
    assert "Watching" in bob.say(f"/watch {sb.mastodon.add_user('other').address}").text


class TestOnX:
    def test_a_quoted_post_is_bought_only_when_the_words_are_too_few(self, sb, ada):
        nasa, other = ada.watch("nasa"), sb.x.add_user("other")
        needed, needless = sb.x.post(other, "The east bridge shuts"), sb.x.post(other, "Something else")
        sb.x.post(nasa, "This. [score 9]", quote=needed, images=["A map"])
        sb.x.post(nasa, "We have a great deal to say about this one ourselves, and here all of it is", quote=needless)

        ada.cycle()
        ada.press("1 Draft")

        (post,) = (post for text, post in scored(sb).items() if text.startswith("This."))
        assert (post["quoted"], post["pictures"]) == ("The east bridge shuts", ["(no description)"])
        assert sb.gemini.prompts[-1].data["source"]["quoted"] == "The east bridge shuts"
        assert (sb.x.reads(ada.x)[needed.id], sb.x.reads(ada.x)[needless.id]) == (1, 0)
        assert ledger.total(ledger.this_month(ada.id).filter(service="x")) == sb.x.bill(ada.x)

    def test_a_list_shows_its_price_and_buys_no_more_than_that(self, sb, ada):
        members = sb.x.add_list("Space", [sb.x.add_user(f"member{number}") for number in range(3)])

        assert "Watch all 3 · $0.03" in labels(ada.say(f"/watch {members.url}"))
        assert not sb.calls("x", "members")
        members.members.append(sb.x.add_user("latecomer"))
        ada.press("Watch all")

        assert sources_of(ada.id).count() == 3 and sb.x.bill(ada.x) == Decimal("0.03")

    @pytest.mark.parametrize(
        ("text", "watched"),
        [
            ("@a and @b", "ab"),
            ("please watch @a, @b. Great stuff!", "ab"),
            ("@a y @b", "ab"),
            ("a, b", ""),
            ("and/y,a", ""),
            ("a and b", ""),
        ],
    )
    def test_plain_words_are_not_handles(self, sb, ada, text, watched):
        for handle in ("a", "b", "and", "y", "please", "Great"):
            sb.x.add_user(handle)

        ada.say(f"/watch {text}")

        assert sorted(account.handle for account in sources_of(ada.id)) == list(watched)
        assert sb.x.bill(ada.x) == Decimal("0.01") * len(watched)

    def test_its_rate_limit_does_not_hold_up_a_feed(self, sb, ada):
        feed = sb.web.feed("/feed")
        ada.run("watch", sb.x.add_user("nasa").handle, feed.url)
        sb.fail("x", "tweets", "rate_limit", seconds=900)
        ada.cycle()
        feed.add("News [score 8]")

        ada.cycle()

        assert announced(ada) == ["News [score 8]"]


@pytest.mark.slow
def test_a_mastodon_page_that_is_too_long_for_one_fetch_is_read_over_two(sb, cy):
    def serve(count):
        shared = {"account": {"id": "1"}, "visibility": "public", "created_at": datetime.now(UTC).isoformat()}
        posts = [shared | {"id": n, "uri": f"{sb.web.url}/{n}", "content": f"Post {n}"} for n in range(count, 0, -1)]
        sb.web.page("/api/v1/accounts/1/statuses", json.dumps(posts))

    sb.web.page("/api/v1/accounts/lookup", json.dumps({"id": "1", "username": "al", "acct": "al"}))
    serve(1)
    cy.run("watch", f"{sb.web.url}/@al")
    serve(211)

    assert [cy.cycle()["poll"]["count"] for _ in range(3)] == [200, 10, 0]
