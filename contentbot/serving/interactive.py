"""The part that runs the jobs that users are waiting for."""

import threading

from django.conf import settings

from contentbot.jobs import queue
from contentbot.lanes import Lane
from contentbot.serving import bells
from contentbot.serving.looking import TICK_SECONDS, unless_database_is_down
from contentbot.serving.pulse import Pulse
from publishing.media import turns

# Jobs that arrive together are found by one query.
_GATHER_SECONDS = 0.05
# Threads start on demand, and spend nearly all their time waiting for a service.
THREADS_A_WORKER = 200


def run(stopping: threading.Event, pulse: Pulse) -> None:
    turns.allow_at_once(settings.INTERACTIVE_WORKERS)
    lane = Lane("jobs", work=queue.run_next, threads=settings.INTERACTIVE_WORKERS * THREADS_A_WORKER, in_turns=True)
    while not stopping.is_set():
        with unless_database_is_down():
            lane.top_up(queue.chats_with_jobs)
        pulse.beat_and_store()
        if bells.jobs.wait(TICK_SECONDS):
            stopping.wait(_GATHER_SECONDS)
    lane.stop(wait=True)
