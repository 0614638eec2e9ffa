"""Hashtags, lists, custom feeds and searches."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.sources.conftest import announced
from tests.support.accounts import Elsewhere
from tests.support.people import do, labels, run_bot
from twitter.models import Item, PublicEntry, PublicFeed
from twitter.watchlist.watching import sources_of


@pytest.fixture
def later(clock):
    def later(*people, minutes=15):
        clock.advance(minutes=minutes)
        for person in people:
            assert not [step for step in person.cycle().values() if step["error"]]
        run_bot()

    return later


def stored(person):
    """Each item's author and words."""
    items = Item.objects.for_chat(person.id).exclude(status="part")
    return sorted((item.author.partition("@")[0], item.whole_text) for item in items)


def tag_on(sb, tag):
    return f"#{tag}@{sb.mastodon.url.partition('://')[2]}"


class TestHashtag:
    def test_it_is_fetched_once_for_all_and_each_post_keeps_its_author(self, sb, cy, bob, later):
        mo, al = sb.mastodon.add_user("mo"), sb.mastodon.add_user("al", home="https://far.example")
        sb.mastodon.post(mo, "Before #東京")
        cy.say(f"/watch {tag_on(sb, '東京')}")
        bob.say(f"/watch {sb.mastodon.url}/tags/%E6%9D%B1%E4%BA%AC")
        sb.mastodon.max_page = 2
        first = sb.mastodon.post(mo, "Start")
        sb.mastodon.post(mo, "End #東京", reply_to=first)
        sb.mastodon.post(al, "An answer #東京", reply_to=first)
        sb.mastodon.post(al, "Far #東京")
        sb.mastodon.post(al, "Untagged")

        later(cy)
        asked = len(sb.calls("mastodon"))
        later(bob, minutes=1)

        assert stored(cy) == stored(bob) == [("al", "Far #東京"), ("mo", "Start\n\nEnd #東京")]
        assert len(sb.calls("mastodon")) == asked
        assert Item.objects.for_chat(cy.id).get(text="Far #東京").byline == "@al@far.example"

    def test_a_post_from_a_watched_author_is_told_once_and_a_deleted_one_never(self, sb, cy, later):
        cy.tenant.change(digest_times=["12:00"])
        mo, al = sb.mastodon.add_user("mo"), sb.mastodon.add_user("al")
        cy.run("watch", tag_on(sb, "tea"), mo.url)
        sb.mastodon.post(mo, "Oolong #tea")
        regretted = sb.mastodon.post(al, "Coffee #tea")
        later(cy)
        sb.mastodon.delete(regretted)

        later(cy, minutes=120)

        assert cy.digests[0].text.count("Oolong") == 1 and not cy.told("Coffee")

    def test_a_closed_server_is_named_and_not_taken_for_a_quiet_one(self, sb, cy, bob, later):
        bob.say(f"/watch {tag_on(sb, 'tea')}")
        sb.mastodon.closed_hashtags = True

        assert "only to its own users" in cy.say(f"/watch {sb.mastodon.url}/tags/tea").text
        later(bob)
        assert len(bob.told("only to its own users")) == 1 and not sources_of(cy.id)

    def test_a_blogs_tag_is_still_its_feed(self, sb, cy, settings):
        settings.GITHUB_URL = sb.github.url
        sb.web.feed("/tags/tea/feed.xml", "Tea notes")

        assert "Watching from now on: Tea notes" in cy.say(f"/watch {sb.web.page('/tags/tea', '<html></html>')}").text
        assert "nothing at that address" in cy.say(f"/watch {sb.web.url}/tags/none").text

    def test_it_is_nobodys_own(self, sb, cy):
        assert "cannot be marked as yours" in cy.say(f"/watch mine {tag_on(sb, 'tea')}").text
        assert "This is mine" not in labels(do(cy, f">/watch {tag_on(sb, 'tea')}", "Sources", "#tea"))


class TestBlueskyFeeds:
    def test_a_list_brings_its_members_own_posts(self, sb, cy, later):
        sky = sb.bluesky
        bea, shy = sky.add_user("bea.test"), sky.add_user("shy.test", labels=["!no-unauthenticated"])
        sky.post(bea, "Before")
        rocketry = sky.add_list(bea, "Rocketry", bea, shy)
        assert "Watching from now on: Rocketry" in cy.say(f"/watch {rocketry.url}").text
        sky.max_page = 3
        start = sky.post(bea, "Start")
        sky.post(bea, "End", reply_to=start)
        theirs = sky.post(sky.add_user("other.test"), "Another's")
        sky.repost(bea, theirs)
        sky.post(bea, "An answer", reply_to=theirs)
        sky.post(shy, "For members")

        later(cy)
        assert stored(cy) == [("bea.test", "Start\n\nEnd")]

        assert "in your digest" in cy.say(f"/why {bea.url}/post/{start.rkey}").text

        del sky.lists[rocketry.uri]
        assert "no such list" in cy.say(f"/watch {rocketry.url}").text and sources_of(cy.id).count() == 1
        for _ in range(3):
            later(cy)
        assert len(cy.told("can’t read Rocketry")) == 1

    def test_a_custom_feed_may_be_in_any_order_and_have_empty_pages(self, sb, cy, later, clock):
        sky = sb.bluesky
        bea = sky.add_user("bea.test")
        ancient = sky.post(bea, "Ancient")
        clock.advance(days=1)
        feed = sky.add_feed(bea, "Best")
        cy.run("watch", feed.url)
        slow, gone, quick = (sky.post(bea, text) for text in ("Slow to rise", "Gone", "Quick"))
        sky.delete(gone)
        sky.max_page = 1

        for feed.posts in ([gone, quick], [slow, ancient, quick], [quick, slow]):
            later(cy)

        assert announced(cy) == ["Quick", "Slow to rise"]

    def test_a_feed_that_wants_a_login_is_read_with_the_users_own(self, sb, cy, bob, later):
        bea = sb.bluesky.add_user("bea.test")
        feed = sb.bluesky.add_feed(bea, "For you", needs_login=True)
        Elsewhere(cy, ["bluesky"])
        assert "Connect your Bluesky account" in bob.say(f"/watch {feed.url}").text
        cy.say(f"/watch {feed.url}")
        feed.posts = [sb.bluesky.post(bea, "Picked")]

        later(cy, bob)

        assert announced(cy) == ["Picked"] and not stored(bob) and not PublicFeed.objects.exists()


class TestBlueskySearch:
    def test_each_user_searches_hourly_with_their_own_login(self, sb, cy, bob, later):
        bea = sb.bluesky.add_user("bea.test")
        sb.bluesky.post(bea, "Rust async before")
        own = [Elsewhere(person, ["bluesky"]).bluesky.did for person in (cy, bob)]
        cy.say("/watch bluesky search: rust async")
        bob.say("/watch https://bsky.app/search?q=rust+async")
        news = sb.bluesky.post(bea, "Async in Rust")
        sb.bluesky.post(sb.bluesky.add_user("al.test"), "Rust async, you say?", reply_to=news)

        for _ in range(4):
            later(cy, bob)

        assert stored(cy) == stored(bob) == [("bea.test", "Async in Rust")] and not PublicEntry.objects.exists()
        assert [call.caller for call in sb.calls("bluesky", "searchPosts")] == own * 2

    def test_a_refused_login_is_told_once_and_nothing_is_lost(self, sb, cy, later):
        own = Elsewhere(cy, ["bluesky"]).bluesky
        cy.say("/watch bluesky search: tea")
        passwords = list(own.app_passwords)
        sb.bluesky.revoke_app_passwords(own)
        sb.bluesky.post(sb.bluesky.add_user("bea.test"), "Tea time")
        for _ in range(2):
            later(cy, minutes=130)
        assert len(cy.told("“tea” on Bluesky. Bluesky does not accept")) == 1 and not stored(cy)

        own.app_passwords += passwords
        later(cy, minutes=60)

        assert announced(cy) == ["Tea time"] and cy.told("I can read")

    def test_resting_between_searches_is_no_stall_and_a_pause_is_skipped(self, sb, cy, later):
        Elsewhere(cy, ["bluesky"])
        bea = sb.bluesky.add_user("bea.test")
        do(cy, ">/watch bluesky search: tea", "Sources", "tea", "Pause")
        sb.bluesky.post(bea, "Tea meanwhile")
        later(minutes=5)
        cy.press("Resume")
        told = len(cy.chat.messages)
        for _ in range(9):
            later(cy, minutes=29)
        assert len(cy.chat.messages) == told

        sb.bluesky.post(bea, "Tea afterwards")
        later(cy, minutes=60)
        assert announced(cy) == ["Tea afterwards"]

    def test_a_search_may_be_for_a_link_and_another_heading_is_no_search(self, sb, cy):
        Elsewhere(cy, ["bluesky"])

        cy.say(f"/watch My search: {sb.web.feed('/feed.xml').url}\nbluesky search: {sb.web.url}/post")

        assert set(sources_of(cy.id).values_list("kind", flat=True)) == {"feed", "bluesky_search"}

    def test_a_user_has_only_a_few(self, sb, cy):
        Elsewhere(cy, ["bluesky"])

        answer = cy.say("/watch " + "\n".join(f"bluesky search: topic {number}" for number in range(11)))

        assert "up to 10" in answer.text and sources_of(cy.id).count() == len(sb.calls("bluesky", "searchPosts")) == 10


class TestHackerNews:
    def test_stories_come_once_with_both_addresses(self, sb, cy, bob, later):
        news = sb.hacker_news
        news.submit("SQLite before", f"{sb.web.url}/before")
        cy.say("/watch hn search: SQLite")
        bob.say("/watch https://hn.algolia.com/?query=sqlite&sort=byDate")
        talk = news.submit("SQLite & <you>", f"{sb.web.url}/article")
        ask = news.submit("Ask HN: SQLite?", text="<p>Is it enough?</p>")
        news.submit("SQLite comment", tag="comment")
        news.submit("Postgres", f"{sb.web.url}/other")
        later(cy)
        late = news.submit("SQLite, indexed late", at=timezone.now() - timedelta(minutes=20))

        later(cy, bob)

        assert PublicFeed.objects.count() == 1
        for person in (cy, bob):
            assert set(Item.objects.for_chat(person.id).values_list("title", "link", "discussion", "text")) == {
                ("SQLite & <you>", f"{sb.web.url}/article", talk, ""),
                ("Ask HN: SQLite?", ask, "", "Is it enough?"),
                ("SQLite, indexed late", late, "", ""),
            }

    @pytest.mark.parametrize(("typed", "why"), [("hn search:", "needs some words"), (f"hn search: {'a' * 101}", "100")])
    def test_a_bad_search_is_refused_unasked(self, sb, cy, typed, why):
        assert why in cy.say(f"/watch {typed}").text and not sb.calls("hacker_news")


class TestPlainWords:
    def test_they_offer_each_way_and_nothing_is_asked_until_a_tap(self, sb, cy, bob):
        Elsewhere(cy, ["mastodon"])
        host, asked = sb.mastodon.url.partition("://")[2], sb.counts["mastodon"]

        offer = cy.say("/watch rust async")

        hashtags = [f"#rustasync on {each}" for each in (host, "mastodon.social")]
        assert labels(offer) == ["Search Hacker News", *hashtags, "Search Bluesky", "Follow the words"]
        assert (sb.counts["mastodon"], sb.counts["hacker_news"]) == (asked, 0)
        bob.chat.press_data(offer.buttons[0].data)
        for label in ("Search Hacker News", hashtags[0]):
            assert "Watching from now on" in cy.press(label, offer).text
        assert "Connect your Bluesky account" in cy.press("Search Bluesky", offer).text
        cy.press("Follow the words", offer)
        assert "rust async" in cy.say("/follow").text + "".join(labels(cy.last))
        assert sources_of(cy.id).count() == 2 and not sources_of(bob.id)

    @pytest.mark.parametrize(
        ("text", "topics"),
        [("C++, machine learning", ["C++", "machine learning"]), ("#tea #茶", ["#tea", "#茶"]), ("nasa", ["nasa"])],
    )
    def test_each_topic_gets_its_offer(self, cy, text, topics):
        cy.say(f"/watch {text}")

        assert [message.text.split("“")[1].split("”")[0] for message in cy.chat.messages] == topics
        assert ("/watch @nasa" in cy.last.text) == (text == "nasa")


def test_mine_is_kept_while_many_handles_wait_for_a_yes(sb, ada):
    handles = " ".join(f"@{sb.x.add_user(f'brand{number}').handle}" for number in range(11))

    assert "Marked as yours" in do(ada, f">/watch mine {handles}", "Watch all").text
    assert sources_of(ada.id).filter(is_mine=True).count() == 11
