"""An article in several sources is judged by each one's settings, scored once and told once."""

import pytest

from tests.ranking.test_scoring import batches
from twitter.watchlist import watching

LINK = "https://blog.example/2027/legs"
WORDS = "They fold against the body in flight, and open seconds before the landing, which saves a great deal of drag."


class Both:
    def __init__(self, sb, person):
        self.person = person
        self.blog, self.aggregator = sb.web.feed("/blog", "Blog"), sb.web.feed("/news", "Aggregator")
        person.run("watch", self.aggregator.url, "--threshold", 10)
        person.run("watch", self.blog.url, "--threshold", 6)

    def source(self, handle):
        return watching.sources_of(self.person.id).get(handle=handle)

    def post(self, *where, score=8):
        if "aggregator" in where:
            self.aggregator.add(f"Legs that fold [score {score}]", "Comments", link=f"{LINK}?utm_source=news")
        if "blog" in where:
            self.blog.add(f"Landing legs [score {score}]", WORDS, link=LINK)
        self.person.cycle()


@pytest.fixture
def both(sb, ada, bob):
    return Both(sb, ada)


@pytest.mark.parametrize(
    "arrivals", [[("aggregator", "blog")], [("aggregator",), ("blog",)], [("blog",), ("aggregator",)]], ids=str
)
@pytest.mark.parametrize("aggregators_threshold", [10, 1])
def test_it_is_scored_once_and_told_once(sb, ada, bob, both, arrivals, aggregators_threshold):
    watching.configure(both.source("Aggregator"), "threshold", aggregators_threshold)

    for where in arrivals:
        both.post(*where)

    (digest,) = ada.digests
    assert "1 post worth a look" in digest.text and not bob.digests
    assert sum(len(batch.data) for batch in batches(sb)) == 1
    why = ada.say(f"/why {LINK}").text
    assert "It was in your digest" in why and "carried it too" in why
    assert "1." not in ada.say("/missed").text


def test_it_comes_in_its_fullest_copy_even_if_only_the_other_source_passes_it(sb, ada, both):
    watching.configure(both.source("Aggregator"), "threshold", 1)
    watching.configure(both.source("Blog"), "threshold", 10)

    both.post("aggregator", "blog")

    assert "They fold" in ada.last.text and "also Aggregator" in ada.last.text and "They fold" in str(batches(sb))
    assert "Aggregator carried it too, where it meets the threshold of 1" in ada.say(f"/why {LINK}").text


def test_a_removed_source_takes_nothing_from_the_other(ada, both):
    both.post("aggregator")
    watching.remove(both.source("Aggregator"))

    both.post("blog")

    assert "They fold" in ada.last.text and "Aggregator" not in ada.last.text
    assert "Aggregator carried it too, but you have muted or removed that" in ada.say(f"/why {LINK}").text


@pytest.mark.parametrize("aggregators_threshold", [10, 1])
def test_the_users_own_article_is_announced_and_not_told_as_well(ada, both, aggregators_threshold):
    watching.configure(both.source("Aggregator"), "threshold", aggregators_threshold)
    watching.configure(both.source("Blog"), "is_mine", True)

    both.post("aggregator", "blog")

    assert ada.drafts.get().source_url == LINK and not ada.digests
    assert "It is your own" in ada.say(f"/why {LINK}").text


def test_a_late_copy_gets_the_draft_that_its_source_asks_for(ada, both):
    watching.configure(both.source("Aggregator"), "threshold", 1)
    watching.configure(both.source("Blog"), "auto_approve", True)
    both.post("aggregator")

    both.post("blog")

    (digest,) = ada.digests
    assert "✅ Draft" in digest.text and ada.drafts.count() == 1


def test_a_near_miss_of_both_is_listed_once(ada, both):
    watching.configure(both.source("Aggregator"), "threshold", 6)

    both.post("aggregator", "blog", score=5)

    missed = ada.say("/missed").text
    assert "1. " in missed and "2. " not in missed


def test_a_link_that_a_source_uses_again_is_another_article(ada, both, clock):
    both.post("aggregator", "blog")
    clock.advance(days=1)

    both.blog.add("They failed [score 7]", "A second incident", link=LINK)
    ada.cycle()

    assert len(ada.digests) == 2 and "They failed" in ada.last.text
