"""What is waiting follows what has happened since: a model added, a mute undone, a post deleted."""

import pytest

from tests.sources.conftest import announced
from tests.support.people import command, key_lines, labels, run_bot
from twitter.watchlist.watching import pause, resume, sources_of


@pytest.fixture
def noon_digest(cy, clock):
    """Gives Cy a digest at noon, and returns a way to have it come."""
    cy.tenant.change(digest_times=["12:00"])

    def come():
        clock.advance(hours=2, minutes=1)
        cy.cycle()

    return come


@pytest.fixture
def feed(sb, cy, noon_digest, clock):
    feed = sb.web.feed("/feed.xml", "Blog")
    cy.run("watch", feed.url)
    clock.advance(minutes=1)
    return feed


def test_waiting_items_are_scored_once_there_is_a_model(sb, cy, bob, feed, noon_digest):
    feed.add("Good [score 8]")
    feed.add("Poor [score 2]")
    cy.cycle()

    command("add_user", cy.id, stdin=key_lines({"GEMINI_API_KEY": cy.gemini_key}))
    noon_digest()

    assert announced(cy) == ["Good [score 8]"] and "8/10" in cy.digests[0].text and not bob.chat.messages


@pytest.mark.parametrize("way_back", ["Resume", "/watch"])
def test_undoing_a_mute_brings_back_what_was_waiting(cy, feed, noon_digest, way_back):
    feed.add("Waiting")
    cy.cycle()
    cy.say("/accounts")
    cy.press("Blog")
    cy.press("Pause")

    cy.press("Resume") if way_back == "Resume" else cy.say(f"/watch {feed.url}")
    noon_digest()

    assert announced(cy) == ["Waiting"]


WAYS_BACK = {
    "the chat": (lambda cy: cy.say("/pause"), lambda cy: cy.say("/resume")),
    "an unblock": (lambda cy: cy.chat.block(), lambda cy: cy.chat.unblock()),
    "the operator": (lambda cy: cy.tenant.change(is_active=False), lambda cy: command("add_user", cy.id)),
    "the admin or the API": (lambda cy: pause(*sources_of(cy.id)), lambda cy: resume(*sources_of(cy.id))),
}


@pytest.mark.parametrize("way", WAYS_BACK)
def test_resuming_tells_undated_items_of_the_pause_from_later_ones(sb, cy, clock, way):
    def publish(*titles):
        items = "".join(f"<item><title>{title}</title><guid>urn:{title}</guid></item>" for title in titles)
        body = f'<rss version="2.0"><channel><title>Notes</title>{items}</channel></rss>'
        return sb.web.page("/notes", body, headers={"Content-Type": "application/rss+xml"})

    cy.run("watch", publish("Old"))
    stop, start = WAYS_BACK[way]
    stop(cy)
    run_bot()
    publish("Meanwhile", "Old")
    clock.advance(days=1)
    start(cy)
    run_bot()
    publish("News", "Meanwhile", "Old")
    clock.advance(minutes=15)

    cy.cycle()

    assert announced(cy) == ["News"]


@pytest.mark.parametrize("network", ["bluesky", "mastodon"])
def test_a_post_deleted_while_it_waited_is_left_out(sb, cy, noon_digest, network):
    server = getattr(sb, network)
    author = server.add_user("author.bsky.social" if network == "bluesky" else "author")
    cy.run("watch", author.url)
    regretted = server.post(author, "Regretted")
    afterthought = server.post(author, "Afterthought", reply_to=server.post(author, "Meant"))
    cy.cycle()
    server.delete(regretted)
    server.delete(afterthought)

    noon_digest()

    assert announced(cy) == ["Meant"] and "deleted it" in cy.say(f"/why {regretted.url}").text


def test_a_post_that_cannot_be_asked_about_still_comes(sb, cy, noon_digest):
    author = sb.mastodon.add_user("author")
    cy.run("watch", author.url)
    sb.mastodon.post(author, "Still there")
    cy.cycle()

    with sb.offline("mastodon"):
        noon_digest()

    assert announced(cy) == ["Still there"]


def test_a_digest_that_is_waiting_to_be_sent_does_not_reach_a_disabled_user(sb, ada, bob, wait):
    nasa = ada.watch("nasa")
    bob.watch("nasa")
    sb.x.post(nasa, "News [score 8]")
    sb.fail("telegram", "sendMessage", "rate_limit", seconds=60, times=2)
    for person in (ada, bob):
        person.cycle()

    ada.tenant.change(is_active=False)
    wait(minutes=2)

    assert (len(ada.digests), len(bob.digests)) == (0, 1)
    command("add_user", ada.id)
    ada.cycle()
    assert len(ada.digests) == 1


@pytest.mark.slow
def test_importing_a_file_again_undoes_no_pause_or_removal(sb, cy, tmp_path):
    feeds = [sb.web.feed(f"/{name}", name) for name in ("Kept", "Paused", "Removed")]
    outlines = "".join(f'<outline xmlUrl="{feed.url}"/>' for feed in feeds)
    (file := tmp_path / "feeds.opml").write_text(f"<opml><body>{outlines}</body></opml>")
    cy.run("watch", "--opml", file)
    for steps in (["Paused", "Pause"], ["Removed", "Remove", "Yes, remove"]):
        cy.say("/accounts")
        for label in steps:
            cy.press(label)

    assert "Left paused or removed: Paused, Removed" in cy.run("watch", "--opml", file)

    assert dict(sources_of(cy.id).values_list("handle", "is_paused")) == {"Kept": False, "Paused": True}
    assert "Watching from now on: Removed" in cy.say(f"/watch {feeds[2].url}").text


class TestWhy:
    def test_a_place_on_the_page_is_the_same_item(self, sb, cy):
        feed = sb.web.feed("/feed.xml")
        cy.run("watch", feed.url)
        item = feed.add("News")
        feed.add("Version 1", link=f"{sb.web.url}/changes#v1")
        cy.cycle()

        assert "in your digest" in cy.say(f"/why {item.link}#comments").text
        assert "in your digest" not in cy.say(f"/why {sb.web.url}/changes#v2").text

    def test_one_of_a_sites_feeds_is_not_blamed_for_another(self, sb, cy):
        cy.run("watch", *(sb.web.feed(f"/{name}/feed.atom", name.title()).url for name in ("ants", "bees")))
        sb.fail("web", "/bees/feed.atom", "error", times=None)
        cy.cycle()

        answer = cy.say(f"/why {sb.web.url}/bees/unread")
        assert "having trouble" in answer.text and labels(answer) == ["Settings for Bees"]
        answer = cy.say(f"/why {sb.web.url}/posts/unread")
        assert "does not say which" in answer.text and "Bees: ⚠️" in answer.text and "Ants: last read" in answer.text


def test_missed_turns_its_pages(sb, ada):
    nasa = ada.watch("nasa")
    for number in range(7):
        sb.x.post(nasa, f"Nearly {number} [score 5]")
    ada.cycle()

    assert "7 near misses" in ada.say("/missed").text
    assert "Nearly 0" in ada.press("More").text and "7 Draft" in labels(ada.last)
