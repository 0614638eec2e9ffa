"""Feeds captured from real sites, served on loopback. They are not ours to ship, so CONTENTBOT_FEEDS names a folder."""

import os
from pathlib import Path

import pytest

from tests.real.readers import MARKS
from tests.support.specs import SHARED

FOLDER = Path(os.environ.get("CONTENTBOT_FEEDS") or SHARED / "samples/feeds")
pytestmark = [*MARKS, pytest.mark.skipif(not FOLDER.is_dir(), reason="set CONTENTBOT_FEEDS to the sample feeds")]

CUT_OFF = "reuters_cut_off.rss"
# The feed's name, words from one of its latest titles, and how many entries it has.
SAMPLES = {
    "bbc_podcast.rss": ("In Our Time", "Marcus Aurelius", 1),
    "bbc_urdu.rss": ("BBC News اردو", "امریکی", 26),
    "daringfireball.json": ("Daring Fireball", "Jeff Bezos’s iPhone X", 2),
    "dbengines.rss": ("DB-Engines.com Blog", "Snowflake is the DBMS", 1),
    "debian_news.rdf": ("Debian News", "Updated Debian 11", 1),
    "ghost.rss": ("Changelog", "Send emails without publishing", 1),
    "github_commits.atom": ("Recent Commits", "Parse podcast categories", 20),
    "github_releases.atom": ("Release notes", "0.2.0", 4),
    "golem_latin1.rdf": ("Golem.de", "Glasfaserförderung", 1),
    "ilmessaggero_odd_date.rss": ("ilmessaggero.it", "cosa è successo?", 1),
    "influxdata.json": ("Blog – InfluxData", "Graphite for Time Series Data & Metrics", 3),
    "kernel_org.rss": ("Latest Linux Kernel", "5.7-rc4: mainline", 1),
    "latin1_undeclared.rss": ("Flux RSS du magazine", "La criminalité liée", 9),  # and one that is empty
    "nbc_odd_date.rss": ("NBC New York", "NYC cops search", 1),
    "reddit_subreddit.atom": ("The Rust Programming", "Hey Rustaceans!", 1),
    "register.atom": ("The Register", "China's new plans?", 2),
    "relative_urls.rss": ("Insanity Industries", "Pareto-optimal compression", 2),
    "rss091_latin1.rss": ("Dicas técnicas", "Expansão de Parâmetros", 1),
    "rss091_no_id.rss": ("Servicio de Personal", "Empleo Público", 1),
    "substack.rss": ("HEATED", "A conversation about Keystone XL", 1),
    "windows1251.rss": ("iBash.Org.Ru", "Цитата #", 50),
    "xhtml_content.atom": ("Planet GNOME", "High resolution wheel scrolling", 1),
    "youtube_channel.atom": ("PBS Space Time", "Navigating with Quantum Entanglement", 1),
}


def serve(sb, name, *, padding=b""):
    """With no charset in the header, so the document has to say it or be guessed."""
    content_type = "application/json" if name.endswith(".json") else "application/xml"
    return sb.web.page(f"/{name}", (FOLDER / name).read_bytes() + padding, content_type)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_feed_reaches_a_digest_in_its_own_words_and_only_once(sb, bob, name):
    feed_name, title, entries = SAMPLES[name]
    bob.run("watch", serve(sb, name), "--catch-up")

    digest = bob.next_digest()

    assert f"{min(entries, 5)} post" in digest and feed_name in digest and title in digest
    assert not [junk for junk in ("\ufffd", "Ã©", "<p>", "&amp;", "&#", "CDATA") if junk in digest]
    serve(sb, name, padding=b"\n")
    sb.requests.clear()
    bob.clock.advance(days=1)
    assert bob.next_digest() == "" and sb.calls("web")


def test_all_of_them_in_one_message_are_watched_but_for_the_one_that_is_cut_off(sb, ada, bob):
    names = [*SAMPLES, CUT_OFF]
    assert len(names) == 24
    addresses = [serve(sb, name) for name in names]

    answer = bob.say("/watch " + " ".join(addresses))
    ada.run("watch", *addresses[:-1], "--catch-up")

    assert CUT_OFF in answer.text and "cut off" in answer.text
    assert "23" in bob.say("/accounts").text
    assert ada.cycle()["score"]["count"] == sum(min(entries, 5) for *_, entries in SAMPLES.values())
    assert bob.next_digest() == ""
