from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from publishing.schedule.slots import Slot, describe_slots, next_free_slot, parse_slots
from tenants.errors import InvalidInput

ZONE = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    ("text", "described"),
    [
        ("mon-fri 9:00, 17:30; sat 11am", "Mon-Fri 9:00, 17:30; Sat 11:00"),
        ("daily 9am", "daily 9:00"),
        ("every day at 9 am and noon", "daily 9:00, 12:00"),
        ("9:00", "daily 9:00"),
        ("Weekdays: 9:00\nweekends 10:00", "Mon-Fri 9:00; Sat, Sun 10:00"),
        ("9am weekdays", "Mon-Fri 9:00"),
        ("Mondays, weds & fri 6pm", "Mon, Wed, Fri 18:00"),
        ("fri to mon 8:15", "Mon, Fri-Sun 8:15"),
    ],
)
def test_read_and_described(text, described):
    slots = parse_slots(text)
    assert describe_slots(slots) == described
    assert parse_slots(described) == slots


def test_monday_is_zero():
    assert parse_slots("mon 9:30 9:30") == [Slot(0, 9, 30)]


@pytest.mark.parametrize("text", ["", "mon", "mon 9", "funday 9am", "mon 9am; tue", "mon 9:00-17:00"])
def test_refused(text):
    with pytest.raises(InvalidInput):
        parse_slots(text)


@pytest.mark.parametrize(
    ("slots", "after", "expected"),
    [
        ("daily 9:00", "2027-03-12 14:00Z", ["03-13 14:00", "03-14 13:00", "03-15 13:00"]),
        ("sun 2:30, 3:00, 3:30", "2027-03-12 00:00Z", ["03-14 07:00", "03-14 07:30", "03-21 06:30"]),
        ("daily 1:30", "2027-11-07 00:00Z", ["11-07 05:30", "11-08 06:30"]),
    ],
)
def test_filling_slots_across_clock_changes(slots, after, expected):
    taken = []
    for _ in expected:
        taken.append(next_free_slot(parse_slots(slots), zone=ZONE, after=datetime.fromisoformat(after), taken=taken).at)
    assert [f"{at:%m-%d %H:%M}" for at in taken] == expected


def test_no_slots():
    with pytest.raises(InvalidInput, match="no weekly slots"):
        next_free_slot([], zone=ZONE, after=datetime.now(ZONE), taken=[])
