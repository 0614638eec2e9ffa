"""One `serve`, shared by every test here. Each brings users of its own."""

import json
import os
import signal
import threading
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

import pytest
from django.conf import settings
from django.test import override_settings
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from contentbot.cron.coordinator import queue_users
from contentbot.cron.models import CycleRun, Heartbeat
from tenants.models import Tenant
from tenants.runtime import db_pool
from tests.support.people import Person, command
from tests.support.processes import Serve, shared_environment, wait_until

SECRET = "the operator's secret"
SETTINGS = {
    "ADMIN_SECRET": SECRET,
    "CYCLE_WORKERS": "1",
    "INTERACTIVE_WORKERS": "1",
    "LOG_FORMAT": "json",
    "LOG_LEVEL": "DEBUG",
    "PUBLIC_URL": "https://bot.example.com",
    "STALE_AFTER_SECONDS": "8",
}
PROXIED = {"Host": "bot.example.com", "X-Forwarded-Proto": "https"}
chat_ids = count(1)


@pytest.fixture(scope="module")
def environment(running_sandbox, django_db_setup, django_db_blocker, tmp_path_factory):
    running_sandbox.reset()
    with django_db_blocker.unblock(), override_settings(**running_sandbox.settings()):
        yield shared_environment(running_sandbox, tmp_path_factory.mktemp("home")) | SETTINGS
        db_pool.close_idle()
        command("flush", "--no-input")


@pytest.fixture(scope="module")
def shared_serve(environment):
    # The tests say when a cycle runs.
    Schedule.objects.update(next_run=timezone.now() + timedelta(days=1))
    with Serve(env=environment) as serve:
        yield serve


@pytest.fixture
def transactional_db(environment):
    """Unlike the usual one, this empties no tables under the running processes."""


@pytest.fixture
def sb(running_sandbox, transactional_db):
    yield running_sandbox
    running_sandbox.on_request = None
    Tenant.objects.update(is_active=False)
    OrmQ.objects.all().delete()
    assert not running_sandbox.crashes


@pytest.fixture
def serve(shared_serve, sb):
    shared_serve.await_health()
    yield shared_serve
    print(shared_serve.log[-20_000:])


@pytest.fixture
def new_person(sb):
    return lambda: Person.added(sb, chat_id := next(chat_ids), f"user{chat_id}")


@contextmanager
def slow_cycle(sb, person):
    """Keeps a worker of the cycles cluster waiting for X."""
    account = person.watch(f"by_{person.x.handle}")
    reached, released = threading.Event(), threading.Event()

    def hold(request, phase):
        if request.path == f"/2/users/{account.id}/tweets":
            reached.set()
            released.wait()

    sb.on_request = hold
    queue_users()
    try:
        wait_until(reached.is_set)
        yield
    finally:
        released.set()
    wait_until(CycleRun.objects.for_chat(person.id).exists)


def get_a_draft(sb, person):
    """Takes every part but the web: the cycle's digest, a tap, and a job that asks Gemini."""
    sb.x.post(person.watch(f"by_{person.x.handle}"), "News [score 9]")
    queue_users()
    wait_until(lambda: person.digests)
    person.chat.press("1 Draft")
    wait_until(lambda: person.told("simulated take"))


@pytest.mark.slow
def test_a_message_is_answered_by_long_polling(serve, sb, new_person):
    ada = new_person()

    ada.chat.say("Hello, world")

    wait_until(lambda: ada.told("Hello, world"))
    assert sb.calls("telegram", "getUpdates")


@pytest.mark.slow
def test_the_admin_and_its_styles_are_served_behind_a_tls_proxy(serve):
    assert serve.get("/admin/login/").headers["Location"] == "https://bot.example.com/admin/login/"
    assert serve.get("/admin/login/", headers=PROXIED).status_code == 200
    assert serve.get("/static/admin/css/base.css", headers=PROXIED).status_code == 200


@pytest.mark.slow
def test_clients_behind_the_proxy_are_told_apart(serve):
    def ask(address, token):
        headers = {**PROXIED, "X-Forwarded-For": address, "Authorization": f"Bearer {token}"}
        return serve.get("/internal/metrics", headers=headers).status_code

    assert [ask("192.0.2.1", "wrong") for _ in range(11)][-2:] == [401, 429]
    assert ask("192.0.2.2", SECRET) == 200


@pytest.mark.slow
def test_a_draft_is_on_time_while_a_slow_cycle_is_running(serve, sb, new_person):
    ada, bob = new_person(), new_person()

    with slow_cycle(sb, bob):
        at = timezone.now().replace(microsecond=0) + timedelta(seconds=2)
        ada.schedule("On time", "The rest", at=at.isoformat())
        wait_until(lambda: len(ada.posts) == 2)

    assert 0 <= ada.posts[0].timestamp - at.timestamp() <= 5


@pytest.mark.slow
def test_a_frozen_cluster_is_restarted_and_a_busy_one_is_not(serve, sb, new_person):
    starts = {part: serve.pids(part) for part in ("cycles", "interactive", "bot", "web")}

    with slow_cycle(sb, new_person()):
        # The cycle is held for as long as it takes to find another part frozen.
        frozen = starts.pop("interactive")[-1]
        os.killpg(frozen, signal.SIGSTOP)
        wait_until(lambda: serve.pids("interactive")[-1] != frozen)
    assert {part: serve.pids(part) for part in starts} == starts

    # Only its children, which leaves the process that the supervisor sees alive and well.
    frozen = starts["cycles"][-1]
    os.killpg(frozen, signal.SIGSTOP)
    os.kill(frozen, signal.SIGCONT)
    wait_until(lambda: serve.pids("cycles")[-1] != frozen)

    assert frozen not in {os.getpgid(process.pid) for process in serve.family()}
    Tenant.objects.update(is_active=False)
    get_a_draft(sb, new_person())


@pytest.mark.slow
def test_a_killed_part_is_restarted_without_what_it_left_behind(serve):
    killed = {part: serve.pids(part)[-1] for part in ("web", "cycles")}

    for pid in killed.values():
        os.kill(pid, signal.SIGKILL)

    wait_until(lambda: all(serve.pids(part)[-1] != pid for part, pid in killed.items()))
    restarted_at = timezone.now()
    wait_until(Heartbeat.objects.filter(part="cycles", beat_at__gt=restarted_at).exists)
    serve.await_health()
    assert killed["cycles"] not in {os.getpgid(process.pid) for process in serve.family()}


@pytest.mark.slow
def test_two_clusters_on_one_database_run_each_job_once(serve, sb, new_person, environment):
    beats = Heartbeat.objects.filter(part="cycles")
    callers = set()

    def hold_until_both_are_at_work(request, phase):
        if request.service == "x":
            callers.add(request.caller)
            wait_until(lambda: len(callers) > 1)

    with Serve("--only", "cycles", env=environment) as second:
        wait_until(lambda: beats.count() == 2)
        people = [new_person() for _ in range(8)]
        for person in people:
            sb.x.post(person.watch(f"by_{person.x.handle}"), "News [score 9]")
        sb.on_request = hold_until_both_are_at_work

        queue_users()
        wait_until(lambda: all(person.digests for person in people) and not OrmQ.objects.exists())

        assert [(CycleRun.objects.for_chat(p.id).count(), len(p.digests)) for p in people] == [(1, 1)] * 8
        assert "step=digest" in second.log
        second.process.terminate()
        assert second.wait() == 0

    assert beats.count() == 1
    serve.await_health()


@pytest.mark.slow
def test_the_log_is_json_with_a_line_a_step_and_no_key(serve, sb, new_person):
    ada = new_person()
    sb.fail("telegram", "sendMessage", "drop")
    ada.chat.say(ada.gemini_key)
    get_a_draft(sb, ada)
    run = wait_until(CycleRun.objects.for_chat(ada.id).first)

    log = serve.log
    lines = [json.loads(line) for line in log.split("\n")[:-1]]
    steps = [(line["step"], line["status"]) for line in lines if line.get("chat_id") == ada.id and "step" in line]
    assert steps == [(step["name"], "ok") for step in run.steps]
    secrets = [*ada.keys.values(), sb.telegram.token, sb.x.operator_app.secret, SECRET, *settings.ENCRYPTION_KEYS]
    assert [secret for secret in secrets if secret in log + serve.printed] == []
