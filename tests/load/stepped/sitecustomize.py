"""On PYTHONPATH, this sets a process's clock ahead by the seconds in the file that SOAK_CLOCK names."""

import os
import threading
import time
from pathlib import Path

import time_machine

TRUE_TIME_AT_BOOT = time.time() - time.monotonic()


def step(lead):
    wanted = float(Path(os.environ["SOAK_CLOCK"]).read_text())
    if wanted != lead:
        time_machine.travel(TRUE_TIME_AT_BOOT + time.monotonic() + wanted).start()
        time.time()  # It ticks only from its first reading, so a process that is blocked would fall behind.
    return wanted


def keep_stepping(lead):
    while True:
        time.sleep(0.2)
        lead = step(lead)


def follow(lead=None):
    threading.Thread(target=keep_stepping, args=(step(lead),), daemon=True).start()


follow(0)
os.register_at_fork(after_in_child=follow)
