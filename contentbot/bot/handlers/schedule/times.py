"""Asking whether a typed time is in the morning or the afternoon."""

from collections.abc import Sequence
from zlib import crc32

from django.utils import timezone

from contentbot.bot.chat import Chat
from publishing.drafts.selection import find
from publishing.schedule.pricing import price_of
from tenants.parsing.clock import When

_EVENING_FROM = 18


def ask_about_post(
    chat: Chat, readings: Sequence[When | None], *, draft_id: int, revision: int, action: str = "at"
) -> None:
    """Offer the morning's reading and the later one, or whichever of them is still ahead."""
    price = price_of(find(chat.id, draft_id, revision).still_to_go())
    times = []
    for when, is_later in zip(readings, (False, True), strict=True):
        if when:
            is_evening = timezone.localtime(when.at, chat.user.zone).hour >= _EVENING_FROM
            half = "morning" if not is_later else "evening" if is_evening else "afternoon"
            times.append({"at": when.at.isoformat(), "timestamp": int(when.at.timestamp()), "half": half})
    chat.say(
        "ask_half",
        times=times,
        later=times[-1]["half"],
        draft_id=draft_id,
        revision=revision,
        price=float(price),
        action=action,
    )


def ask_about_setting(chat: Chat, readings: Sequence[str], *, field: str) -> None:
    """Each button shows the words in which its reading differs from the others."""
    words = [reading.split() for reading in readings]
    differing = next((each for each in zip(*words, strict=True) if len(set(each)) > 1), readings)
    labels = [label.strip(",;") for label in differing]
    chat.say("ask_half", field=field, readings=list(zip(labels, map(checksum_of, readings), strict=True)))


def checksum_of(reading: str) -> int:
    """Ties a button to its reading, which may be too long to travel in it."""
    return crc32(reading.encode(errors="replace"))
