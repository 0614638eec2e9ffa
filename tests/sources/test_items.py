"""An item has the title, text and link that a good feed reader would show."""

import html
import re
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest

from tenants.clients.web import addresses
from tests.sources.conftest import announced
from twitter.models import Item

NAMESPACES = (
    'xmlns:media="http://search.yahoo.com/mrss/" xmlns:c="http://purl.org/rss/1.0/modules/content/" '
    'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:a="http://www.w3.org/2005/Atom"'
)
LINK = "https://site.example/1"
USUAL = f"<title>Herons</title><link>{LINK}</link><description>We counted 41.</description>"
ARTICLE = "<html><body><article><p>" + "The whole database fits in five hundred lines of plain C. " * 6


def rss(*items, declared="UTF-8"):
    body = "".join(f"<item>{item}</item>" for item in items)
    channel = f"<channel><title>Notes</title><link>https://site.example/</link>{body}</channel>"
    return f'<?xml version="1.0" encoding="{declared}"?><rss version="2.0" {NAMESPACES}>{channel}</rss>'


def atom(entry):
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Notes</title><entry>{entry}</entry></feed>'


def described(markup):
    return rss(f"<title>Herons</title><link>{LINK}</link><description>{html.escape(markup)}</description>")


def read(sb, person, document, content_type="application/xml"):
    person.run("watch", sb.web.page("/feed", rss()))
    sb.web.page("/feed", document, content_type)
    person.cycle()
    return [(item.title, item.text, item.link) for item in Item.objects.for_chat(person.id).order_by("pk")]


SAME_ITEM = {
    "other things' fields": rss(
        "<itunes:title>No</itunes:title><itunes:summary>A summary that is for Apple</itunes:summary>"
        f'{USUAL}<dc:title>No</dc:title><a:link rel="replies" href="/no"/><media:title>No</media:title>'
        "<author><title>Staff Engineer</title><link>https://no.example/</link></author>"
        "<media:content><media:description>A caption that is longer than the text</media:description></media:content>"
    ),
    "a picture written in": described(f'<img src="data:image/png;base64,{"A" * 70_000}"><p>We counted 41.</p>'),
    "a great deal of markup": described(
        f"<style>{'p{}' * 9000}</style>{'<div> ' * 200}<p hidden>No</p><svg><text>No</text></svg>We counted 41."
    ),
    "content that is only a picture": rss(f"{USUAL}<c:encoded>&lt;img src='/{'a' * 99}.png'></c:encoded>"),
    "content beside a summary": rss(
        USUAL.replace("We counted 41.", "A count") + "<c:encoded>We counted 41.</c:encoded>"
    ),
    "a relative link": rss(USUAL.replace(LINK, "/1")),
    "a guid for a link": rss(USUAL.replace("link>", "guid>")),
    "a guid before the link": rss(f"<guid>https://site.example/?p=1</guid>{USUAL}"),
    "unescaped HTML": rss(
        f"<description><p>We&nbsp;counted <b>41.<br></description><title>Herons</title><link>{LINK}</link>"
    ),
    "a warning before it": "\n<b>Warning</b>: something in PHP\n" + rss(USUAL.replace("Herons", "Her\x0bons")),
    "cut off in a later item": rss(USUAL, USUAL.replace("Herons", "Half")).rpartition("/1</link>")[0],
    "a page before it": "<html><body>A notice</body></html>" + rss(USUAL),
    "a tag left open in another field": rss(f"<category>a<br>b</category>{USUAL}"),
    "a field left open": rss(f'<enclosure url="/1.mp3"><author>A <a@b.example></author>{USUAL}'),
    "a stray end tag": rss(f'</p><category domain="a > b"/>{USUAL}'),
    "prefixes that are not declared": rss(USUAL.replace("description>", "content:encoded>") + "<x:title>No</x:title>"),
    "capitals": re.sub(r"</?(rss|channel|item|title|link)\b", lambda tag: tag[0].upper(), rss(USUAL)),
    "no channel": f"<rss><item>{USUAL}</item></rss>",
    "XHTML": rss(USUAL.partition("<desc")[0] + '<body xmlns="http://www.w3.org/1999/xhtml">We counted 41.</body>'),
    "RSS 1.0": '\ufeff\n<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">'
    f'<channel><title>Notes</title></channel><item r:about="{LINK}">{USUAL}</item></r:RDF>',
    "Atom": atom(
        '<source><title>No</title><link href="https://no.example/"/></source><link rel="edit" href="/no"/>'
        '<title type="html">&lt;i>Herons&lt;/i></title><link xml:base="https://site.example/" href="1"/>'
        '<content type="xhtml"><x:div xmlns:x="http://www.w3.org/1999/xhtml">'
        "We <x:b>counted</x:b> 41.</x:div></content>"
    ),
}


@pytest.mark.parametrize("name", SAME_ITEM)
def test_only_an_items_own_fields_are_read(sb, cy, name):
    assert read(sb, cy, SAME_ITEM[name]) == [("Herons", "We counted 41.", LINK)]


def test_titles_keep_what_only_looks_like_markup(sb, cy):
    titles = {
        "Q&A at AT&T": "Q&A at AT&T",
        "Vec&lt;T&gt; and the &lt;dialog&gt; element": "Vec<T> and the <dialog> element",
        "<![CDATA[It&#8217;s <em>here</em>]]>": "It’s here",
        "Don&#146;t &#150; wait": "Don’t – wait",
        "1 < 2 &amp;amp; caf&eacute;": "1 < 2 & café",
    }

    items = read(sb, cy, rss(*(f"<title>{title}</title>" for title in titles)))

    assert {title for title, *_ in items} == set(titles.values())


@pytest.mark.parametrize(
    ("title", "real", "declared", "header"),
    [
        ("Мост откроют в мае", "utf-8", "ISO-8859-1", "iso-8859-1"),
        ("Мост откроют в мае", "cp1251", "windows-1251", "utf-8"),
        ("Мост откроют в мае", "cp1251", "windows-1251", "iso-8859-1"),
        ("Мост откроют в мае", "koi8-r", "windows-1251", "koi8-r"),
        ("Мост откроют в мае", "utf-16", "UTF-16", "utf-8"),
        ("L’été à Paris", "cp1252", "UTF-8", "utf-8"),
        ("L’été à Paris", "cp1252", "ISO-8859-1", ""),
        ("Dzień dobry w środę", "iso8859-2", "ISO-8859-2", "iso-8859-1"),
        ("Łódź", "cp1250", "UTF-8", "windows-1250"),
        ("Only ASCII", "ascii", "UTF-16", "utf-16"),
        ("橋は五月に開通①", "cp932", "Shift_JIS", ""),
    ],
)
def test_an_encoding_is_found_whatever_is_said_of_it(sb, cy, title, real, declared, header):
    document = rss(f"<title>{title}</title>", declared=declared).encode(real)

    assert read(sb, cy, document, f"text/xml; charset={header}")[0][0] == title


def test_an_ampersand_in_a_link_is_one_however_it_is_written(sb, cy):
    written = ("1?a=1&copy=2", "2?a=1&amp;amp;copy=2", "<![CDATA[3?a=1&amp;copy=2]]>")

    items = read(sb, cy, rss(*(f"<link>{LINK}{each}</link>" for each in written)))

    assert sorted(link for *_, link in items) == [f"{LINK}{number}?a=1&copy=2" for number in (1, 2, 3)]


def test_dates_are_read_with_their_zones(sb, cy):
    day = "<pubDate>Tue, 10 Mar 2020 {}</pubDate>"
    dates = [day.format(time) for time in ("12:30:00 +05:30", "09:00:00 GMT+2", "09:00 GMT+0200 (CEST)")]
    dates += ['<t:issued xmlns:t="http://purl.org/dc/terms/">2020-03-10T02:00:00-05:00</t:issued>']

    read(sb, cy, rss(*(f"<title>Number {number}</title>{date}" for number, date in enumerate(dates))))

    assert [item.posted_at for item in Item.objects.for_chat(cy.id)] == [datetime(2020, 3, 10, 7, tzinfo=UTC)] * 4


def test_a_bad_byte_costs_one_character(sb, cy):
    document = rss("<title>Мост откроют</title><description>Работы ~</description>").encode().replace(b"~", b"\xd0")

    assert read(sb, cy, document) == [("Мост откроют", "Работы \ufffd", "")]


@pytest.mark.parametrize("link", ["", "<link>https://site.example/</link>"])
def test_an_episode_with_no_page_opens_its_audio_which_is_not_published(sb, ada, link):
    audio = "https://audio.example/k3y/12.mp3"
    read(sb, ada, rss(f'<title>Rye [score 9]</title>{link}<enclosure url="{audio}" type="audio/mpeg"/>'))
    assert ada.chat.button("Open")[1].url == audio

    ada.press("1 Draft")
    ada.press("Publish")

    draft = ada.drafts.get()
    assert draft.status == "published" and "example" not in draft.parts.get().outgoing_text
    assert not [prompt for prompt in sb.gemini.prompts if "k3y" in str(prompt.data)]


def test_a_bare_items_article_is_read_and_its_link_published_without_tracking(sb, ada):
    feed, page = sb.web.feed("/feed"), sb.web.page("/tiny", ARTICLE)
    ada.run("watch", feed.url)
    link = f"{page}?utm_source=rss&id=a%20b&source=rss----1&ref=main&fbclid=1#part"
    feed.add("A tiny database [score 9]", '<a href="/item?id=1">Comments</a>', link=link)
    ada.cycle()

    ada.press("1 Draft")

    assert "five hundred lines" in sb.gemini.prompts[-1].data["source"]["text"]
    ada.press("Publish")
    assert ada.drafts.get().parts.get().outgoing_text.endswith(f" {page}?id=a%20b&ref=main#part")


@pytest.mark.parametrize("others", [0, 2])
def test_a_repeated_title_and_link_with_a_new_id_is_new(sb, cy, clock, others):
    feed = sb.web.feed("/status")
    for number in range(others):
        feed.add(f"Other {number}")
    feed.add("Degraded", "At first", link=LINK)
    cy.run("watch", feed.url)

    for text in ("On Monday", "On Tuesday", "On Tuesday"):
        clock.advance(days=1)
        del feed.entries[0]
        feed.add("Degraded", text, link=LINK)
        cy.cycle()
    feed.entries[0].id, feed.entries[0].text = "a new id for a corrected text", "On Wednesday"
    cy.cycle()

    assert announced(cy) == ["Degraded"] * 3


def test_a_new_article_with_an_old_date_is_new(sb, cy):
    feed = sb.web.feed("/feed")
    feed.add("Recent")
    cy.run("watch", feed.url)
    feed.add("Backdated", at=datetime.now(UTC) - timedelta(weeks=3))

    cy.cycle()

    assert announced(cy) == ["Backdated"]


@pytest.mark.parametrize(
    ("path", "own_title", "expected"),
    [
        ("/category/databases/", "Databases Category Feed", "Its own"),
        ("/tag/databases/", None, "Its own"),
        ("/an-article/", "An article Comments Feed", "The site"),
    ],
)
def test_a_section_of_a_site_gives_its_own_feed(sb, cy, settings, path, own_title, expected):
    settings.GITHUB_URL = "http://127.0.0.1:9"  # or these paths would name repositories
    sb.web.feed("/feed/", "The site")
    sb.web.feed(f"{path}feed/", "Its own")
    titles = {"/feed/": "Feed", f"{path}feed/": own_title}
    links = (f'<link type="application/rss+xml" title="{name}" href="{href}">' for href, name in titles.items() if name)

    assert f"Watching from now on: {expected}" in cy.say(f"/watch {sb.web.page(path, ''.join(links))}").text


class TestSitesWithTheirOwnWays:
    @pytest.fixture(autouse=True)
    def every_name_is_the_sandbox(self, monkeypatch):
        monkeypatch.setattr(addresses, "resolve", lambda name: [ip_address("127.0.0.1")])

    def test_youtube_is_answered_before_it_asks_for_consent(self, sb, cy):
        youtube, consent = (sb.web.url.replace("127.0.0.1", f"{name}.youtube.com") for name in ("www", "consent"))
        sb.web.page("/c/space", f'<link type="application/rss+xml" href="{sb.web.feed("/videos", "Space").url}">')
        sb.web.page("/c/walled", status=302, headers={"location": f"{consent}/m"})

        answer = cy.say(f"/watch {youtube}/c/space {youtube}/c/walled").text

        assert "Space" in answer and "only its consent page" in answer
        assert sb.calls("web", "c/space")[0].headers["cookie"] == "SOCS=CAI"

    def test_reddit_is_said_to_have_ended_its_feeds(self, sb, cy):
        reddit = sb.web.url.replace("127.0.0.1", "www.reddit.com")

        assert "Reddit is reported to have ended its feeds" in cy.say(f"/watch {reddit}/r/python/.rss").text
