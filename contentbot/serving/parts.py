"""The four parts of `serve`."""

import socket
import threading
from collections.abc import Collection
from functools import partial

from contentbot.ops import alerts
from contentbot.serving import cluster, interactive, loop, web
from contentbot.serving.child import Work
from contentbot.serving.pulse import Pulse

NAMES = ("web", "cycles", "interactive", "bot")


def work_of(names: Collection[str], listener: socket.socket | None) -> dict[str, Work]:
    workers: dict[str, Work] = {"cycles": cluster.run, "interactive": interactive.run, "bot": _run_bot}
    work: dict[str, Work] = {"web": partial(web.run, listener)} if listener else {}
    return work | {name: partial(_without, listener, run) for name, run in workers.items() if name in names}


def _without(listener: socket.socket | None, run: Work, stopping: threading.Event, pulse: Pulse) -> None:
    """A worker that outlives its supervisor, to finish a job, must not keep the port from the next one."""
    if listener:
        listener.close()
    run(stopping, pulse)


def _run_bot(stopping: threading.Event, pulse: Pulse) -> None:
    threading.Thread(target=alerts.keep_watch, args=[stopping], name="alerts", daemon=True).start()
    # A restart would not cure deafness, so the supervisor still gets its beat. /healthz does not.
    loop.run(stopping, on_tick=pulse.beat_and_store, on_deaf_tick=pulse.beat)
