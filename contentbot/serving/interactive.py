"""The part that runs the jobs that users are waiting for."""

import logging
import threading

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from contentbot.jobs import queue
from contentbot.lanes import Lane
from contentbot.serving.loop import RETRY_SECONDS
from contentbot.serving.pulse import Pulse
from publishing.media import turns

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
# Threads start on demand, and spend nearly all their time waiting for a service.
THREADS_A_WORKER = 200


def run(stopping: threading.Event, pulse: Pulse) -> None:
    turns.allow_at_once(settings.INTERACTIVE_WORKERS)
    lane = Lane("jobs", work=queue.run_next, threads=settings.INTERACTIVE_WORKERS * THREADS_A_WORKER, in_turns=True)
    pause = 0.0
    while not stopping.wait(pause):
        pause = LOOK_SECONDS
        try:
            lane.top_up(queue.chats_with_jobs)
        except DatabaseError as error:
            logger.warning("The database did not answer: %s", error)
            connection.close()
            pause = RETRY_SECONDS
        pulse.beat_and_store()
    lane.stop(wait=True)
