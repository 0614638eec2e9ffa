"""Spare processes that sleep until `bot` has more due posts than threads. One process can use only one core."""

import random
import threading
from functools import partial

from contentbot.cron import due
from contentbot.serving import bells, looking
from contentbot.serving.pulse import Pulse


def run(stopping: threading.Event, pulse: Pulse) -> None:
    lanes = looking.publishing_lanes()
    while not stopping.is_set():
        if bells.burst.wait(looking.TICK_SECONDS):
            with looking.unless_database_is_down():
                for networks, lane in lanes.items():
                    lane.top_up(partial(_from_the_back, networks))
        pulse.beat()
    for wait in (False, True):
        for lane in lanes.values():
            lane.stop(wait=wait)


def _from_the_back(networks: tuple[str, ...]) -> list[due.Line]:
    """`bot` starts at the front. Each half is shuffled, so that two spare processes seldom reach for the same one."""
    lines = due.due_lines(*networks)
    halves = lines[len(lines) // 2 :], lines[: len(lines) // 2]
    return [line for half in halves for line in random.sample(half, len(half))]
