"""The four parts of `serve`, and the spare processes that come with `bot`."""

import socket
import threading
from collections.abc import Collection
from functools import partial

from django.conf import settings
from django.db import connection

from contentbot.ops import alerts
from contentbot.serving import bells, burst, cluster, interactive, loop, web
from contentbot.serving.child import Work
from contentbot.serving.pulse import Pulse

NAMES = ("web", "cycles", "interactive", "bot")


def work_of(names: Collection[str], listener: socket.socket | None) -> dict[str, Work]:
    workers: dict[str, Work] = {"cycles": cluster.run, "interactive": interactive.run, "bot": _run_bot}
    workers = {name: run for name, run in workers.items() if name in names}
    # SQLite has one writer, so more processes would only wait for each other.
    if "bot" in names and connection.vendor == "postgresql":
        workers |= {f"burst-{number + 1}": burst.run for number in range(settings.BURST_WORKERS)}
    work: dict[str, Work] = {"web": partial(web.run, listener)} if listener else {}
    work |= {name: partial(_without, listener, run) for name, run in workers.items()}
    return {name: partial(_ringing, name, run) for name, run in work.items()}


def _ringing(name: str, run: Work, stopping: threading.Event, pulse: Pulse) -> None:
    # `bot` hands its own answers straight to the threads that send them.
    bells.connect(for_answers=name != "bot")
    run(stopping, pulse)


def _without(listener: socket.socket | None, run: Work, stopping: threading.Event, pulse: Pulse) -> None:
    """A worker that outlives its supervisor, to finish a job, must not keep the port from the next one."""
    if listener:
        listener.close()
    run(stopping, pulse)


def _run_bot(stopping: threading.Event, pulse: Pulse) -> None:
    threading.Thread(target=alerts.keep_watch, args=[stopping], name="alerts", daemon=True).start()
    # A restart would not cure deafness, so the supervisor still gets its beat. /healthz does not.
    loop.run(stopping, on_tick=pulse.beat_and_store, on_deaf_tick=pulse.beat)
