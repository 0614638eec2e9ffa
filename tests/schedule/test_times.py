from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from publishing.schedule.times import parse_when
from tenants.errors import InvalidInput

ZONE = ZoneInfo("America/New_York")
NOW = datetime(2027, 3, 10, 15, 0, tzinfo=ZONE)  # a Wednesday, four days before the clocks go forward


@pytest.mark.parametrize(
    ("local", "texts"),
    [
        ("03-10 15:00", ["now", " NOW ", "15:00"]),
        ("03-10 16:30", ["in 1h30m", "in 90 minutes", "in 1.5h", "in an hour and 30 mins", "+1h30", "at 4:30 p.m."]),
        ("03-10 18:30", ["18:30", "18.30", "today 6:30pm", "tonight at 18:30", "wed 18:30"]),
        ("03-11 00:00", ["midnight"]),
        ("03-11 09:00", ["9am", "tomorrow 9am", "9:00 Tomorrow", "thurs 9am", "tomorrow at 09"]),
        ("03-11 09:00", ["tomorrow 9am EST", "8am CT tomorrow", "6am tomorrow (Pacific Time)", "thu 14:00 London"]),
        ("03-11 09:00", ["thu 3pm Europe/Paris", "thu 19:30 IST", "thu 15:00 CET", "11 March 9am new york time"]),
        ("03-11 12:00", ["noon", "tomorrow noon"]),
        ("03-12 18:00", ["fri 18:00", "on Friday at 6pm", "fri 18", "next fri 6pm", "in 2 days at 6pm"]),
        ("03-17 09:00", ["wed 9am", "next wednesday 9am"]),
        ("03-14 09:00", ["2027-03-14 9:00", "2027-03-14T09:00:00", "2027-03-14T13:00Z", "20270314T1400+0100"]),
        ("03-14 09:00", ["2027-03-14 18:30:00+05:30", "2027-03-14T06:00:00.000-07:00", "14 mar 13:00 UTC"]),
        (
            "03-14 09:00",
            ["14 March 9am", "Sun, March 14th, 2027 at 9 AM", "14/03 9:00", "3/14/27 9am", "14.03.2027 9.00"],
        ),
    ],
)
def test_understood(local, texts):
    expected = datetime.fromisoformat(f"2027-{local}").replace(tzinfo=ZONE).astimezone(UTC)
    for text in texts:
        at = parse_when(text, zone=ZONE, now=NOW).at
        assert (at, at.tzinfo) == (expected, UTC), text


def test_a_date_long_gone_means_next_year():
    assert parse_when("1 Jan 9am", zone=ZONE, now=NOW).at.year == 2028


@pytest.mark.parametrize(
    ("text", "notice"), [("sun 2:30am", "03:30"), ("7 nov 1:30", "twice"), ("next fri 9am", "12 March")]
)
def test_notices(text, notice):
    assert notice in parse_when(text, zone=ZONE, now=NOW).notice


@pytest.mark.parametrize(
    ("why", "texts"),
    [
        ("3 April or 4 March", ["03/04 9am", "03/04/2027 9:00", "03/04"]),
        ("9am or 9pm", ["tomorrow 9", "9", "fri at 9"]),
        ("no time of day", ["tomorrow", "2027-03-14", "14 March", "March 14", "fri"]),
        ("past", ["today 9am", "yesterday 9am", "2020-01-01T00:00Z", "9 March 9am"]),
        ("away", ["2127-03-14 9:00", "9999-12-31T23:59-12:00", "0001-01-01 0:00", "in 999999999 weeks"]),
        ("no such date", ["30 Feb 9am", "2027-13-01 9:00", "2027-02-30T09:00"]),
        ("is a Sunday", ["mon 14 March 9am"]),
        ("start or the end", ["fri midnight"]),
        ("can't read", ["whenever", "in 2", "in 2 months", "tomorrow 25:00", "tomorrow 9am XYZ", "9am 10am"]),
        ("Say when", [""]),
        ("too long", ["9" * 25_000]),
    ],
)
def test_refused(why, texts):
    for text in texts:
        with pytest.raises(InvalidInput, match=why):
            parse_when(text, zone=ZONE, now=NOW)
