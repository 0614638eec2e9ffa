import random
from functools import partial

import pytest

from publishing.networks.x.length import weighted_length
from publishing.text import splitting
from publishing.text.links import AS_ON_X
from tenants.errors import InvalidInput

split_into_thread = partial(splitting.split_into_thread, limit=280, length=weighted_length, tail=AS_ON_X)

FAMILY = "👨‍👩‍👧‍👦"
LINK = "https://example.com/a.b?c=" + "d" * 300


@pytest.mark.parametrize(
    ("text", "limit", "parts"),
    [
        (" \n", 30, []),
        (" One.\n\nTwo. ", 30, ["One.\n\nTwo."]),
        ("One is here. Two is over there.", 25, ["One is here.", "Two is over there."]),
        ("The first paragraph.\n\nNext. And more of it.", 30, ["The first paragraph.", "Next. And more of it."]),
        ("Hi. Fruit, e.g. figs or dates", 26, ["Hi.", "Fruit, e.g. figs or dates"]),
        ("Go! 3. Ask Dr. Who about it", 24, ["Go!", "3. Ask Dr. Who about it"]),
        ("He said “no.” Then he left.", 20, ["He said “no.”", "Then he left."]),
        ("今日は晴れ。明日は雨です。", 20, ["今日は晴れ。", "明日は雨です。"]),
        ("كيف حالك؟ أنا بخير اليوم", 20, ["كيف حالك؟", "أنا بخير اليوم"]),
        ("one two three four", 13, ["one two three", "four"]),
        (FAMILY * 3, 5, [FAMILY * 2, FAMILY]),
        (f"Read this {LINK} now", 30, ["Read this", f"{LINK} now"]),
    ],
    ids=range(12),
)
def test_where_it_splits(text, limit, parts):
    assert split_into_thread(text, limit=limit) == parts


def test_room_is_reserved_in_the_first_part_only():
    assert split_into_thread("aa bb cc dd ee", limit=8, reserve_first=3) == ["aa bb", "cc dd ee"]
    with pytest.raises(InvalidInput, match="no room"):
        split_into_thread("aa", limit=8, reserve_first=8)


@pytest.mark.parametrize("seed", range(20))
def test_every_part_fits_and_nothing_is_lost(seed):
    words = ["word", "End.", "\n\n", "日本語。", FAMILY, LINK, "a.co", "x" * 300, "e\u0301", "a.comm" * 60]
    text = " ".join(random.Random(seed).choices(words, k=80))
    parts = split_into_thread(text)
    assert all(0 < weighted_length(part) <= 280 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert sum(part.count(LINK) for part in parts) == text.count(LINK)
