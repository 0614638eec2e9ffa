import contextlib
import time

import pytest

from publishing.text.length import LIMIT, PREMIUM_LIMIT
from publishing.text.rules import check_text, fingerprint, has_mention
from publishing.text.splitting import split_into_thread
from tenants.errors import InvalidInput
from tenants.keytext import looks_like_key, parse_key_block
from tests.specs import load
from twitter.handles import find_post_link, parse_handles


@pytest.mark.parametrize("text", ["", "a" * 280, "$TSLA at $400, up $5", "\u200fשלום"])
def test_accepted(text):
    check_text(text, limit=LIMIT)


@pytest.mark.parametrize(
    ("text", "why"),
    [("字" * 141, "282.*280"), ("a\0", "0000"), ("a\ud83d", "D83D"), ("\ufffe", "FFFE"), ("$A or $BRK.B", "cashtag")],
    ids=ascii,
)
def test_refused(text, why):
    with pytest.raises(InvalidInput, match=why):
        check_text(text, limit=LIMIT)


def test_published_mentions():
    for case in load("twitter-text-extract.yml")["tests"]["mentions"]:
        assert has_mention(case["text"]) == bool(case["expected"]), case["description"]


@pytest.mark.parametrize(("text", "found"), [("hi @a", True), ("a@b.co", False), ("medium.com/@a", False)])
def test_mentions(text, found):
    assert has_mention(text) is found


def test_fingerprint_survives_what_x_rewrites():
    sent = fingerprint("Cafe\u0301  news:\n\nexample.com, really ")
    assert sent == fingerprint("Café news:\nhttp://example.com, really https://x.com/a/status/1/photo/1")
    assert sent != fingerprint("Café news: example.com, truly")


@pytest.mark.parametrize(
    "unit",
    [
        *"a. A1#(",
        "a.",
        "a-",
        "a.co/(",
        "a.co,",
        "http://",
        "http://あ.",
        "é.",
        "\u0301\u0316",
        "👩\u200d",
        "🇦",
        "api key ",
    ],
    ids=ascii,
)
def test_hostile_text_is_handled_quickly(unit):
    text = unit * (PREMIUM_LIMIT // len(unit))
    readers = [
        fingerprint,
        has_mention,
        split_into_thread,
        looks_like_key,
        parse_key_block,
        parse_handles,
        find_post_link,
    ]
    for read in [*readers, lambda text: check_text(text, limit=LIMIT)]:
        started = time.process_time()
        with contextlib.suppress(InvalidInput):
            read(text)
        assert time.process_time() - started < 1, read
