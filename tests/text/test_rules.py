import contextlib
import signal

import pytest

from publishing.networks import rules_of
from publishing.networks.x.length import PREMIUM_LIMIT
from publishing.networks.x.text import fingerprint
from tenants.errors import InvalidInput
from tenants.keys.keytext import looks_like_key, parse_key_block
from tenants.models import Connection
from twitter.sources.x.handles import find_post_link, parse_handles


def check(text):
    rules_of(Connection(network="x")).check(text, [])


@contextlib.contextmanager
def stopped_if_endless():
    """It counts CPU time, which a busy machine does not use up."""
    previous = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("A pattern backtracks without bound."))
    signal.setitimer(signal.ITIMER_VIRTUAL, 10)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("text", ["", "a" * 280, "$TSLA at $400, up $5", "\u200fשלום"])
def test_accepted(text):
    check(text)


@pytest.mark.parametrize(
    ("text", "why"),
    [("字" * 141, "282.*280"), ("a\0", "0000"), ("a\ud83d", "D83D"), ("\ufffe", "FFFE"), ("$A or $BRK.B", "cashtag")],
    ids=ascii,
)
def test_refused(text, why):
    with pytest.raises(InvalidInput, match=why):
        check(text)


def test_fingerprint_survives_what_x_rewrites():
    sent = fingerprint("Cafe\u0301  news:\n\nexample.com, really ")
    assert sent == fingerprint("Café news:\nhttp://example.com, really https://x.com/a/status/1/photo/1")
    assert sent != fingerprint("Café news: example.com, truly")


@pytest.mark.slow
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
def test_text_made_to_stall_a_pattern_is_read_to_the_end(unit):
    text = unit * (PREMIUM_LIMIT // len(unit))
    with stopped_if_endless():
        for read in (fingerprint, rules_of(Connection(network="x")).split, parse_key_block, parse_handles, check):
            with contextlib.suppress(InvalidInput):
                read(text)

        assert not looks_like_key(text) and find_post_link(text) is None
