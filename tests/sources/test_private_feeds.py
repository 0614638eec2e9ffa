"""A feed's address may be its password."""

import json
from zipfile import ZipFile

import pytest

from tests.admin.browsing import Operator, every_page
from tests.sources.conftest import announced
from tests.sources.test_items import rss
from tests.support.people import command
from tests.support.programs import Program
from twitter.sources.feeds.address_keys import Keys, without_path

KEY = "f3Kq9ZpX2m"


def backed_up(path):
    command("backup", path)
    with ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


@pytest.mark.parametrize(
    ("address", "link", "public"),
    [
        ("a.example/private/SECRET/feed.xml", "a.example/private/SECRET/1", ""),
        ("a.example/private/opensesame/feed.xml", "a.example/private/opensesame/1", ""),
        (f"a.example/{KEY}.rss", f"cdn.example/{KEY}/1.mp3", ""),
        ("a.example/u/0b9e7c52-1d1f-4c0e-9a55-3f1f0c7d2e11", "a.example/0B9E7C52-1D1F-4C0E-9A55-3F1F0C7D2E11/1", ""),
        ("a.example/feed?token=abc", "a.example/1?page=2&token=abc", "https://a.example/1?page=2"),
        ("a.example/feed?token=a%2Bb/c", "b.example/go?to=%2F1%3Ftoken%3Da%252Bb%2Fc", "https://b.example/go"),
        (f"a.example/feed?u={KEY}", f"a.example/feed?u={KEY}#1", ""),
        ("a.example/feed?who=me", "www.a.example/feed/?page=2&who=me", ""),
        (f"a.example/{KEY}.rss", "a.example/1?access_token=eyJhbGciOi.eyJzdWIi&p=2", "https://a.example/1?p=2"),
        (f"a.example/{KEY}.rss", "a.example/1?author=ada-lovelace-jr", "https://a.example/1?author=ada-lovelace-jr"),
        ("a.example/feed", "a.example/1?gift_token=eyJhbGciOi.eyJ", "https://a.example/1?gift_token=eyJhbGciOi.eyJ"),
        ("a.example/blog/feed.xml", "a.example/blog/1", "https://a.example/blog/1"),
        ("a.example/?feed=rss2", "a.example/?p=12", "https://a.example/?p=12"),
        ("a.example/feed/@john1985", "a.example/@john1985/1", "https://a.example/@john1985/1"),
        ("a.example/tag/web3-in-2026/feed", "a.example/web3-in-2026", "https://a.example/web3-in-2026"),
        ("a.example/feed?author=ada-l", "a.example/ada-l/1", "https://a.example/ada-l/1"),
        (f"a.example/v.xml?channel_id=UC{KEY}", f"a.example/channel/UC{KEY}", f"https://a.example/channel/UC{KEY}"),
    ],
)
def test_what_is_left_of_a_link(address, link, public):
    assert Keys(f"http://{address}").out_of_link(f"https://{link}") == public


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("https://me:pw@a.example/k/1", "a.example/…"), ("a.example?k=1", "a.example/…"), ("@me@a.example",) * 2],
)
def test_others_see_only_the_host(typed, shown):
    assert without_path(typed) == shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "link"), [(f"/private/{KEY}/feed.xml", "1"), (f"/feed?token={KEY}", f"/1?token={KEY}")]
)
def test_the_key_reaches_only_its_owner(sb, ada, bob, admin_user, settings, tmp_path, caplog, path, link):
    feed = sb.web.feed(path, f"Letters at {path}")
    # Otherwise the sandbox's site is taken for GitHub.
    site, settings.GITHUB_URL = sb.web.url, sb.github.url
    assert f"/gone/{KEY}" in ada.say(f"/watch {site}{path} {site}/gone/{KEY}").text
    feed.add("A letter [score 9]", f"Unsubscribe at {feed.url}", link=link)

    ada.cycle()
    opens = ada.chat.button("Open")[1].url
    ada.press("1 Draft")
    ada.press("Publish")

    assert KEY in opens and "/1" in opens
    sent_out = json.dumps([call.json for service in ("x", "gemini") for call in sb.calls(service)])
    assert ada.posted and KEY not in sent_out + caplog.text + backed_up(tmp_path / "backup.zip")
    staff, program = Operator(admin_user), Program(ada)
    assert not [url for url in every_page() if KEY in staff.read(url)]
    assert KEY not in str([program.get(path) for path in ("/sources", "/items", f"/drafts/{ada.drafts.get().pk}")])
    ada.say("/export")
    assert any(f"{site}{path}".encode() in message.media.data for message in ada.chat.messages if message.media)


@pytest.mark.parametrize("field", ["<link>{}</link>", '<enclosure url="{}" type="audio/mpeg"/>'])
def test_so_does_a_key_that_only_the_item_has(sb, ada, tmp_path, field):
    link = f"{sb.web.url}/1?access_token=Another0key0f0its0own"
    ada.run("watch", sb.web.page(f"/{KEY}.rss", rss()))
    sb.web.page(f"/{KEY}.rss", rss(f"<title>A letter [score 9]</title>{field.format(link)}"))

    ada.cycle()
    opens = ada.chat.button("Open")[1].url
    ada.press("Draft")
    ada.press("Publish")

    sent_out = json.dumps([call.json for service in ("x", "gemini") for call in sb.calls(service)])
    assert opens == link and ada.posted and "Another" not in sent_out + backed_up(tmp_path / "backup.zip")


def test_a_feed_that_has_moved_is_still_read_after_a_rotation(sb, cy, settings, tmp_path):
    cy.run("watch", sb.web.feed("/old").url)
    moved = sb.web.feed(f"/{KEY}/feed")
    sb.web.page("/old", status=301, headers={"location": moved.url})
    cy.cycle()
    sb.web.page("/old", status=404)

    settings.ENCRYPTION_KEYS = ["n" * 64, *settings.ENCRYPTION_KEYS]
    command("rotate_keys")
    settings.ENCRYPTION_KEYS = ["n" * 64]
    moved.add("News", link="1")
    cy.cycle()

    assert announced(cy) == ["News"] and KEY not in backed_up(tmp_path / "backup.zip")


def test_a_feed_whose_key_is_lost_is_kept_until_it_is_sent_again(sb, cy, settings):
    feed = sb.web.feed("/feed")
    cy.run("watch", feed.url)
    settings.ENCRYPTION_KEYS = ["n" * 64]
    command("rotate_keys", "--discard-unreadable")
    feed.add("Meanwhile")

    cy.cycle()
    assert cy.told("Send it to /watch again")
    cy.run("watch", feed.url)
    cy.cycle()

    assert announced(cy) == ["Meanwhile"]
