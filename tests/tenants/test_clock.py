from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest

from tenants.errors import InvalidInput
from tenants.parsing.clock import parse_clock, parse_clock_range, parse_clocks, resolve_local


@pytest.mark.parametrize(
    ("texts", "clock"),
    [
        (["9am", "9 A.M.", "9:00", "09", "9h", "9:00\u202fAM"], time(9)),
        (["18:30", "6:30pm", "6.30 pm", "18h30", "18:30:00"], time(18, 30)),
        (["12am", "midnight", "0:00", "24:00"], time(0)),
        (["12pm", "Noon"], time(12)),
    ],
)
def test_clocks(texts, clock):
    assert {parse_clock(text) for text in texts} == {clock}


@pytest.mark.parametrize("text", ["", "9", "25:00", "9:60", "13pm", "9:5", "soon", "²"])
def test_bad_clocks(text):
    with pytest.raises(InvalidInput):
        parse_clock(text)


def test_lists():
    assert parse_clocks("6 pm, 9am and 13:00 18:00") == [time(9), time(13), time(18)]


@pytest.mark.parametrize("text", ["22:00-7:00", "10pm to 7am", "22-7", "from 10 PM until 07:00", "22 – 7"])
def test_ranges(text):
    assert parse_clock_range(text) == (time(22), time(7))


@pytest.mark.parametrize("text", ["22:00", "7-7", "10-7am", "22-"])
def test_bad_ranges(text):
    with pytest.raises(InvalidInput):
        parse_clock_range(text)


@pytest.mark.parametrize(
    ("local", "utc", "notice"),
    [
        ("2027-07-01 09:00", "2027-07-01 13:00Z", ""),
        ("2027-03-14 02:30", "2027-03-14 07:30Z", "I used 03:30."),
        ("2027-11-07 01:30", "2027-11-07 05:30Z", "I used the first."),
    ],
)
def test_clock_changes(local, utc, notice):
    when = resolve_local(datetime.fromisoformat(local), ZoneInfo("America/New_York"))
    assert when.at == datetime.fromisoformat(utc)
    assert when.notice.endswith(notice) if notice else not when.notice
