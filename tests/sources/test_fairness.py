"""No user stops another's reading, and no source stops its user's others."""

from urllib.parse import quote

import pytest

from tests.sources.conftest import announced
from tests.support.people import Person, command
from twitter.polling import public_reader, shared_feeds
from twitter.sources import mastodon
from twitter.sources.base import Pace
from twitter.sources.feeds import site
from twitter.sources.web import host_of

A_DAY = {"retry-after": "86400"}
NONE_LEFT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "86400"}


@pytest.fixture
def dee(sb):
    command("add_user", 4004)
    return Person(sb, 4004, "dee")


def cycles(clock, count, *people):
    for _ in range(count):
        for person in people:
            person.cycle()
        clock.advance(minutes=15)


def watching(sb, person, *paths):
    watched = [sb.web.feed(path, f"Feed {number}") for number, path in enumerate(paths)]
    person.run("watch", *(feed.url for feed in watched))
    return watched


class TestTurns:
    @pytest.fixture(autouse=True)
    def one_fetch_a_cycle(self, monkeypatch):
        monkeypatch.setattr(site, "pace", lambda address: Pace(host_of(address), fetches=1, seconds=60))

    @pytest.mark.slow
    def test_go_round_the_users_and_then_each_ones_feeds(self, sb, cy, dee, clock):
        watching(sb, cy, "/cy1", "/cy2", "/cy3")
        watching(sb, dee, "/dee")
        sb.requests.clear()

        cycles(clock, 6, cy, dee)

        assert [call.path for call in sb.calls("web")] == ["/cy1", "/dee", "/cy2", "/dee", "/cy3", "/dee"]

    def test_are_not_kept_for_someone_who_never_comes(self, sb, cy, dee, clock):
        watching(sb, dee, "/dee")
        watching(sb, cy, "/cy")
        clock.advance(hours=1)
        sb.requests.clear()

        cycles(clock, 3, cy)

        assert [call.path for call in sb.calls("web")] == ["/cy"] * 3

    def test_someone_with_one_account_on_a_crowded_server_is_read_every_cycle(self, sb, cy, dee, clock, monkeypatch):
        monkeypatch.setattr(mastodon, "pace", lambda address: Pace(host_of(address), fetches=3))
        *many, one = (sb.mastodon.add_user(f"user{number}") for number in range(5))
        cy.run("watch", *(user.address for user in many))
        dee.run("watch", one.address)
        for user in many:
            sb.mastodon.post(user, f"By {user.address}")

        for number in range(2):
            sb.mastodon.post(one, f"Post {number}")
            cycles(clock, 1, cy, dee)
            assert announced(dee)[-1] == f"Post {number}"

        assert len(announced(cy)) == 4


class TestRefusals:
    @pytest.mark.parametrize(("status", "headers"), [(429, A_DAY), (429, NONE_LEFT), (403, NONE_LEFT)])
    def test_of_keyed_feeds_rest_those_alone(self, sb, cy, dee, clock, status, headers):
        *_, own = watching(sb, cy, "/keyed1", "/keyed2", "/own")
        (other,) = watching(sb, dee, "/other")
        for path in ("/keyed1", "/keyed2"):
            sb.web.page(path, status=status, headers=headers)
        sb.requests.clear()
        cycles(clock, 1, cy, dee)
        own.add("Cy’s news")
        other.add("Dee’s news")

        cycles(clock, 2, cy, dee)

        assert (announced(cy), announced(dee)) == (["Cy’s news"], ["Dee’s news"])
        assert len(sb.calls("web", "keyed")) == 2

    def test_after_a_redirect_rest_only_the_feed_that_led_there(self, sb, cy, dee, clock):
        (moved,) = watching(sb, cy, "/moved")
        (other,) = watching(sb, dee, "/other")
        spent = sb.web.page("/spent", moved.render(), moved.content_type, headers=NONE_LEFT)
        sb.web.page("/moved", status=302, headers={"location": spent.replace("127.0.0.1", "localhost")})
        sb.requests.clear()
        cycles(clock, 1, cy, dee)
        other.add("News")

        cycles(clock, 1, cy, dee)

        assert announced(dee) == ["News"] and len(sb.calls("web", "moved")) == len(sb.calls("web", "spent")) == 1

    def test_of_all_that_one_user_asks_rest_only_that_user(self, sb, cy, dee, clock):
        watching(sb, cy, *(f"/keyed{number}" for number in range(12)))
        (other,) = watching(sb, dee, "/other")
        sb.fail("web", "keyed", "rate_limit", times=None, seconds=86400)
        sb.requests.clear()
        other.add("News")

        cycles(clock, 2, cy, dee)

        assert announced(dee) == ["News"] and len(sb.calls("web", "keyed")) == 10


class TestOneBadSource:
    def test_a_long_search_in_japanese_is_read(self, sb, ada):
        nasa, search = ada.watch("nasa"), sb.web.feed("/search")
        assert "Watching from now on" in ada.say(f"/watch {search.url}?q={'東京' * 180}").text
        search.add("Found [score 8]")
        sb.x.post(nasa, "Liftoff [score 8]")

        ada.cycle()

        assert sorted(announced(ada)) == ["Found [score 8]", "Liftoff [score 8]"]
        assert quote("東京" * 180) in sb.calls("web")[-1].target

    def test_a_nul_in_an_id_is_not_stored(self, sb, cy):
        author = sb.mastodon.add_user("author")
        cy.run("watch", author.address)
        account = {"id": str(author.id)}
        status = {"id": "9\0", "uri": f"{author.url}/9", "account": account, "visibility": "public", "content": "Hi"}
        sb.fail("mastodon", "statuses", (200, [status | {"created_at": "2099-01-01T00:00:00Z"}]), times=None)

        cy.cycle()
        cy.cycle()

        assert announced(cy) == ["Hi"] and "\\x00" not in repr(shared_feeds.PublicFeed.objects.get().cursor)

    @pytest.mark.parametrize(("module", "step"), [(shared_feeds, "_store_entries"), (public_reader, "store_together")])
    def test_that_cannot_be_stored_is_told_of_and_loses_nothing(self, sb, ada, clock, monkeypatch, module, step):
        def spoiled(row, entries):
            if "Poison" in repr(entries):
                raise OverflowError
            return store(row, entries)

        nasa, (bad, good) = ada.watch("nasa"), watching(sb, ada, "/bad", "/good")
        store = getattr(module, step)
        monkeypatch.setattr(module, step, spoiled)
        bad.add("Poison [score 8]")
        good.add("Fine [score 8]")
        sb.x.post(nasa, "Liftoff [score 8]")

        cycles(clock, 3, ada)
        assert sorted(announced(ada)) == ["Fine [score 8]", "Liftoff [score 8]"] and len(ada.told("I can’t read")) == 1
        monkeypatch.setattr(module, step, store)
        cycles(clock, 2, ada)

        assert "Poison [score 8]" in announced(ada)
