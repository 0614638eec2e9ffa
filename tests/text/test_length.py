import emoji
import pytest

from publishing.networks.x.length import weighted_length
from tests.support.specs import load


def test_published_cases():
    cases = load("twitter-text-validate.yml")["tests"]["WeightedTweetsWithDiscountedEmojiCounterTest"]
    assert len(cases) == 22
    for case in cases:
        assert weighted_length(case["text"]) == case["expected"]["weightedLength"], case["description"]


@pytest.mark.parametrize(
    ("text", "length"),
    [("", 0), ("cafe\u0301", 4), ("日本", 4), ("…", 2), ("—", 1), ("©", 1), ("see x.com", 27), ("🇫🇷🇩🇪", 4)],
)
def test_weights(text, length):
    assert weighted_length(text) == length


def test_every_emoji_counts_two():
    assert [each for each in emoji.EMOJI_DATA if weighted_length(each) != 2] == ["©", "®"]
