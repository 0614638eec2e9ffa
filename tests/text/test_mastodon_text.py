import pytest

from publishing.networks.mastodon.text import length, without_bare_mentions
from tenants.clients.mastodon.objects import Instance

MASTODON, OTHER = Instance(version="4.7.2"), Instance(version="0.19.1+git-1a2b3c")


@pytest.mark.parametrize(
    ("text", "on_mastodon", "elsewhere"),
    [
        ("日本語", 3, 3),
        ("👩‍👩‍👧 e\u0301", 3, 8),
        ("https://a.co", 23, 23),
        ("See https://example.com/" + "a" * 40 + ".", 28, 65),
        ("example.com/" + "a" * 40, 52, 52),
        ("https://example.com/東京" + "タ" * 40 + "?q=é.", 24, 67),
        ("@ada@social.example hi", 7, 22),
    ],
)
def test_length(text, on_mastodon, elsewhere):
    assert (length(text, MASTODON), length(text, OTHER)) == (on_mastodon, elsewhere)


@pytest.mark.parametrize("text", ["@ada@social.example", "ada@example.com", "https://example.com/東,@ada", "5 @ $2"])
def test_what_notifies_no_stranger_is_left_alone(text):
    assert without_bare_mentions(text) == text


def test_a_bare_name_is_disarmed_once():
    disarmed = without_bare_mentions("Thanks @nasa, (@ada.bsky.social)")

    assert disarmed == "Thanks @\u2060nasa, (@\u2060ada.bsky.social)" == without_bare_mentions(disarmed)


@pytest.mark.parametrize(
    ("version", "is_mastodon"),
    [
        ("4.7.2", True),
        ("4.6.0-nightly.2026-05-01+glitch", True),
        ("4.0.0 (not true; really snac/2.75)", False),
        ("2.7.2 (compatible; Pleroma 2.9.1)", False),
        ("4.3.0+gotosocial-0.20.0", False),
    ],
)
def test_only_mastodon_itself_is_taken_for_it(version, is_mastodon):
    assert Instance(version=version).is_mastodon == is_mastodon


def test_a_limit_that_makes_no_sense_counts_as_not_stated():
    statuses = {"max_characters": 5000, "max_media_attachments": -1, "characters_reserved_per_url": None}

    instance = Instance.stated_in(
        {"version": "4.7.2", "configuration": {"statuses": statuses, "media_attachments": []}}
    )

    assert instance == Instance(version="4.7.2", max_characters=5000)
