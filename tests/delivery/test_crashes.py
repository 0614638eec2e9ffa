"""A three-part thread with media, interrupted everywhere, ends as exactly one correct chain."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from unittest import mock

import pytest
from django.db import connection, connections

from contentbot.cron import due
from publishing.drafts.edit import create_draft
from publishing.media.attaching import put_on, stored
from publishing.models import Draft
from publishing.schedule.scheduling import schedule
from tenants.clients.web import http
from tenants.clients.web.guarded import GuardedClient
from tenants.runtime import db_pool
from tests.support.accounts import Elsewhere
from tests.support.clock import travelling
from tests.support.marks import slow
from tests.support.media_samples import gif, jpeg
from tests.support.people import due_lines, handle_updates, run_bot

TEXTS = ["One & <only> https://example.com/a", "Two", "Two"]
POST = "POST /2/tweets$"


class Died(BaseException):
    pass


class Mortal:
    """Stands for a process that dies at its nth moment: just before a request or a commit.

    That is also just after the one before, since nothing that it does between the two outlasts it.
    """

    def __init__(self, dies_at):
        self.moments_left = dies_at
        self.has_died = False

    @contextmanager
    def running(self):
        """A dead process cleans nothing up, so every later write and request in the block fails too."""
        self.is_dead = False
        commit = connection.commit

        def mortal_requests(client):
            send = client.send
            return mock.patch.object(client, "send", lambda *args, **more: self.unless_dead(send, *args, **more))

        def mortal_commit():
            try:
                self.unless_dead(commit)
            except Died:
                connection.rollback()
                raise

        with (
            mortal_requests(http),
            mortal_requests(GuardedClient),
            mock.patch.object(connections["default"], "commit", mortal_commit),
            connection.execute_wrapper(self.execute),
            suppress(Died),
        ):
            yield

    def execute(self, execute, sql, *args):
        commits_itself = not connection.in_atomic_block and sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return self.unless_dead(execute, sql, *args) if commits_itself else execute(sql, *args)

    def unless_dead(self, effect, *args, **kwargs):
        self.moments_left -= 1
        if self.moments_left == 0:
            self.is_dead = self.has_died = True
        if self.is_dead:
            raise Died
        return effect(*args, **kwargs)


@pytest.fixture(autouse=True)
def duplicates_allowed(sb, bob):
    sb.x.refuses_duplicates = False
    yield
    assert (bob.posted, bob.chat.messages) == ([], [])


@pytest.fixture
def new_thread(ada, tmp_path):
    """Schedules the thread for now, and returns a check of how it ended."""
    paths = [tmp_path / "picture", tmp_path / "animation"]
    for path, content in zip(paths, (jpeg(), gif()), strict=True):
        path.write_bytes(content)

    def new_thread():
        posts_before, receipts_before = len(ada.posts), len(ada.told("Published"))
        draft = create_draft(ada.tenant, TEXTS)
        for part, path in zip(draft.parts.all()[::2], paths, strict=True):
            with stored(ada.id, path) as (media, _):
                put_on(part, [media])
        schedule(ada.tenant, draft.pk, draft.revision)

        def check():
            posts = ada.posts[posts_before:]
            assert [post.text for post in posts] == TEXTS
            assert [post.reply_to for post in posts] == [None, posts[0].id, posts[1].id]
            assert [[media.kind for media in post.media] for post in posts] == [["photo"], [], ["animated_gif"]]
            assert [int(part.remote_id) for part in draft.deliveries.get().parts.all()] == [post.id for post in posts]
            assert len(ada.told("Published")) == receipts_before + 1

        return check

    return new_thread


def publish():
    for key in due_lines():
        due.publish_line(key)


def see_through(ada, clock, publish=publish):
    """Let time pass, answering Send again when asked, until the newest draft is out."""
    for _ in range(12):
        publish()
        status = ada.drafts.last().status
        if status in (Draft.Status.PUBLISHED, Draft.Status.HELD):
            run_bot(updates=False)
        if status == Draft.Status.PUBLISHED:
            # The next thread's text is the same, and X's clock is given a margin.
            clock.advance(seconds=10)
            return
        if status == Draft.Status.HELD:
            ada.chat.press("Send again")
            handle_updates()
        else:
            clock.advance(minutes=4)
    raise AssertionError(f"The draft is still {status}.")


@pytest.mark.slow
@pytest.mark.parametrize("earlier_fault", [None, *slow("lose_reply", "drop")])
def test_a_death_at_every_request_and_commit(sb, ada, clock, new_thread, earlier_fault):
    """With an earlier fault on the last part, the moments are those of finding out and carrying on."""
    for moment in itertools.count(1):
        check, process = new_thread(), Mortal(dies_at=moment)
        if earlier_fault:
            sb.fail("x", POST, earlier_fault, skip=2)
            publish()

        def publish_mortally(process=process):
            with process.running():
                publish()

        see_through(ada, clock, publish_mortally)
        check()
        if not process.has_died:
            break
    assert moment > (5 if earlier_fault else 20)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["lose_reply", *slow("drop", "error_after")])
def test_a_fault_at_every_request(sb, ada, clock, new_thread, fault):
    sb.x.timeline_lag = 400
    for requests_before in itertools.count():
        check = new_thread()
        sb.requests.clear()
        sb.fail("x", "", fault, skip=requests_before)

        see_through(ada, clock)

        check()
        if not any(call.fault for call in sb.requests):
            break
    assert requests_before >= 8


@pytest.mark.slow
def test_racing_threads_send_each_draft_once(sb, ada):
    texts = [f"Draft {number}" for number in range(10)]
    for text in texts:
        ada.schedule(text)
    keys, start = due_lines(), threading.Barrier(4)

    def race():
        start.wait()
        with db_pool.database():
            for key in keys:
                due.publish_line(key)

    racers = [threading.Thread(target=race) for _ in range(4)]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join()

    assert sorted(ada.posted) == texts


class TestRealProcesses:
    PUBLISHER = (
        "import django; django.setup(); from contentbot.cron import due\n"
        "keys = [*due.due_lines('x'), *due.due_lines('bluesky')]; print(flush=True); input()\n"
        "for key in keys: due.publish_line(key)"
    )

    @pytest.fixture
    def start(self, process_env):
        """Starts processes that have each found the due drafts, and lets them go together."""
        started = []

        def start(count=1):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            started.extend(
                subprocess.Popen([sys.executable, "-c", self.PUBLISHER], env=process_env, **pipes) for _ in range(count)
            )
            for process in started:
                process.stdout.readline()
            for process in started:
                process.stdin.write(b"\n")
                process.stdin.flush()
            return started

        start.started = started
        yield start
        for process in started:
            process.kill()
            process.communicate()

    def signal_at_second_post(self, sb, start, phase, signal_number):
        return self.signal_at(sb, start, phase, signal_number, write=("x", POST), number=2)

    def signal_at(self, sb, start, phase, signal_number, *, write, number):
        signalled = threading.Event()

        def hook(request, at_phase):
            if at_phase == phase and len(sb.calls(*write)) == number and not signalled.is_set():
                os.kill(start.started[0].pid, signal_number)
                signalled.set()
                if phase == "before":
                    sb.fail(*write, "drop")

        sb.on_request = hook
        (process,) = start()
        assert signalled.wait(60)
        while sb.calls(*write)[number - 1].status is None and phase == "after":
            time.sleep(0.01)
        return process

    @pytest.mark.slow
    def test_racing_processes(self, sb, ada, new_thread, start):
        sb.latency["x"] = 0.02
        check = new_thread()

        assert [process.wait(60) for process in start(3)] == [0, 0, 0]

        run_bot()
        check()

    @pytest.mark.slow
    @pytest.mark.parametrize("phase", [*slow("before"), "after"])
    def test_kill_9(self, sb, ada, new_thread, start, phase):
        check = new_thread()
        process = self.signal_at_second_post(sb, start, phase, signal.SIGKILL)
        assert process.wait(60) == -signal.SIGKILL

        with travelling() as clock:
            see_through(ada, clock)

        check()

    @pytest.mark.slow
    @pytest.mark.parametrize("phase", ["before", "after"])
    def test_kill_9_at_blueskys_write(self, sb, ada, bob, start, phase, tmp_path):
        elsewhere, write = Elsewhere(ada, ["bluesky"]), ("bluesky", "applyWrites")
        (picture := tmp_path / "picture").write_bytes(jpeg())
        draft = ada.schedule("One", "Two", "Two", options=("--to=bluesky", "--media", picture))
        process = self.signal_at(sb, start, phase, signal.SIGKILL, write=write, number=1)
        assert process.wait(60) == -signal.SIGKILL

        with travelling() as clock:
            for _ in range(3):
                clock.advance(minutes=4)
                run_bot()

        posts = elsewhere.skeets
        assert [(post.text, len(post.media)) for post in posts] == [("One", 1), ("Two", 0), ("Two", 0)]
        assert [post.parent for post in posts] == [None, *posts[:2]] and posts[0].url in ada.last.links
        assert len(sb.calls(*write)) == (2 if phase == "before" else 1)
        assert not draft.holds.exists() and bob.chat.messages == []

    @pytest.mark.slow
    def test_a_process_frozen_past_its_deadline_adds_nothing_when_it_wakes(self, sb, ada, new_thread, start):
        check = new_thread()
        process = self.signal_at_second_post(sb, start, "after", signal.SIGSTOP)
        with travelling() as clock:
            see_through(ada, clock)

            process.send_signal(signal.SIGCONT)
            assert process.wait(60) == 0
            run_bot()

        check()

    @pytest.mark.slow
    def test_a_late_success_is_recorded_and_answers_the_question(self, sb, ada, new_thread, start):
        sb.x.timeline_lag = 3600
        check = new_thread()
        process = self.signal_at_second_post(sb, start, "after", signal.SIGSTOP)
        with travelling() as clock:
            for _ in range(2):
                clock.advance(minutes=4)
                run_bot()
            assert "can’t tell" in ada.last.text

            process.send_signal(signal.SIGCONT)
            assert process.wait(60) == 0
            ada.press("Send again")

        check()
