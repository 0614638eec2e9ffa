import logging
import signal
import sys
import time

from contentbot.serving import supervisor
from contentbot.serving.child import Child
from tests.support.processes import wait_until


def test_a_part_that_keeps_failing_waits_longer_each_time(monkeypatch, caplog):
    monkeypatch.setattr(supervisor, "FIRST_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr(supervisor, "LONGEST_BACKOFF_SECONDS", 0.03)
    part = supervisor.Part("doomed", lambda stopping, pulse: sys.exit(3))

    with caplog.at_level(logging.ERROR):
        wait_until(lambda: part.keep_running() or len(caplog.messages) == 3)

    assert caplog.messages == [f"part=doomed exited with code 3; restarting in {s} s" for s in (0.01, 0.02, 0.03)]


def test_a_part_that_will_not_stop_ends_itself(settings):
    settings.STOP_SECONDS = 0.1
    child = Child("stubborn", lambda stopping, pulse: time.sleep(60))

    child.ask_to_stop()

    assert wait_until(lambda: child.exit_code) == -signal.SIGKILL
    child.kill()
