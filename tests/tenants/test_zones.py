import pytest

from tenants.errors import InvalidInput
from tenants.parsing.zones import find_zone


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "zone"),
    [
        (" america/new york ", "America/New_York"),
        ("Etc/GMT+2", "Etc/GMT+2"),
        ("utc", "UTC"),
        ("UTC+2", "Etc/GMT-2"),
        ("gmt -05:00", "Etc/GMT+5"),
        ("+5:30", "Asia/Kolkata"),
        ("EST", "America/New_York"),
        ("Mumbai", "Asia/Kolkata"),
        ("san francisco", "America/Los_Angeles"),
        ("new york", "America/New_York"),
        ("München", "Europe/Berlin"),
        ("Москва", "Europe/Moscow"),
        ("sao paulo", "America/Sao_Paulo"),
        ("Portland", "America/Los_Angeles"),
        ("Portland, Maine", "America/New_York"),
        ("Paris, France", "Europe/Paris"),
        ("paris tx", "America/Chicago"),
        ("London, Ontario, Canada", "America/Toronto"),
        ("Germany", "Europe/Berlin"),
        ("UK", "Europe/London"),
        ("Hawaii", "US/Hawaii"),
    ],
)
def test_found(text, zone):
    assert find_zone(text) == zone


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "not a place"),
        ("a" * 200, "not a place"),
        ("../../zones", "don't know"),
        ("Paris, Japan", "don't know"),
        ("Australia", "several"),
        ("IST", "several"),
        ("UTC+15", "No time zone"),
    ],
)
def test_refused(text, why):
    with pytest.raises(InvalidInput, match=why):
        find_zone(text)
