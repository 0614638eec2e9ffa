import json
import logging
import threading

import pytest
from django.core.management import CommandError
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from contentbot.cron import coordinator, schedule
from contentbot.cron.models import CycleRun
from tenants.models import Tenant
from tenants.runtime import db_pool, leases
from tests.support.media_samples import mp4
from tests.support.people import Person, command, run_bot, run_queue


def run_everyone():
    command("run_coordinator")
    run_queue("cycles")
    run_bot()


def listed():
    return {int(line) for line in command("run_coordinator", "--dry-run").split() if line.isdigit()}


def test_a_digest_has_the_best_posts_first_with_author_score_reason_preview_and_link(sb, ada, bob):
    nasa = ada.watch("nasa")
    good, best = sb.x.post(nasa, "A good one [score 6]"), sb.x.post(nasa, "Tom & Jerry <3 [score 9]")
    sb.x.post(nasa, "Lunch [score 5]")

    run_everyone()

    (digest,) = ada.chat.messages
    assert digest.text.index("Tom & Jerry <3") < digest.text.index("A good one")
    assert all(words in digest.text for words in ("@nasa", "9/10", "6/10", "imulated"))
    assert "Lunch" not in digest.text
    assert digest.links == [best.url, good.url]
    assert bob.chat.messages == []


def test_watching_starts_from_now(sb, ada, clock):
    nasa = sb.x.add_user("nasa")
    sb.x.post(nasa, "History [score 9]")
    clock.advance(seconds=2)
    ada.watch("nasa")

    ada.cycle()

    assert ada.chat.messages == []
    assert not sb.x.reads(ada.x)


def test_two_users_who_watch_one_account_both_get_its_post_once(sb, ada, bob):
    nasa = ada.watch("nasa")
    bob.watch("nasa")
    sb.x.post(nasa, "For both [score 8]")
    sb.x.post(bob.watch("esa"), "For Bob [score 8]")

    run_everyone()
    run_everyone()

    assert [len(person.told("For both")) for person in (ada, bob)] == [1, 1]
    assert [len(person.told("For Bob")) for person in (ada, bob)] == [0, 1]


def test_each_users_calls_carry_their_own_keys_whatever_the_environment_holds(sb, ada, bob, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", sb.gemini.issue_key())
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    keyless = Person(sb, 3003, "cy")
    keyless.run("add_user", stdin="\n".join(f"{k}={v}" for k, v in keyless.x_keys.as_env().items()))
    watched = {person.x.id: person.watch(f"by_{person.x.handle}") for person in (ada, bob, keyless)}
    for account in watched.values():
        sb.x.post(account, f"From {account.handle}")

    run_everyone()

    assert {(call.caller, call.path) for call in sb.calls("x", "/tweets")} == {
        (reader, f"/2/users/{account.id}/tweets") for reader, account in watched.items()
    }
    assert {(prompt.key, prompt.data[0]["text"]) for prompt in sb.gemini.prompts} == {
        (ada.gemini_key, "From by_ada"),
        (bob.gemini_key, "From by_bob"),
    }
    assert "unscored" in keyless.digests[0].text


def test_a_scheduled_draft_is_published_by_the_cycle_once(sb, ada, bob):
    sb.x.refuses_duplicates = False
    ada.schedule("Hello, world")
    ada.run("add_draft", "--text", "Not approved")
    assert ada.posted == []

    assert ada.cycle()["publish_drafts"]["count"] == 1
    ada.cycle()

    assert (ada.posted, bob.posted) == (["Hello, world"], [])
    (receipt,) = ada.chat.messages
    assert ada.posts[0].url in receipt.text


class TestCoordinator:
    @pytest.mark.slow
    def test_it_finds_exactly_the_users_with_work_in_one_query(self, sb, clock, django_assert_num_queries):
        watcher, due, stale, due_video, later, idle, inactive, paused = (
            Person.added(sb, number, f"user{number}") for number in range(1, 9)
        )
        for person in (stale, due_video):
            person.run("add_video", "--script", "Hello", "--at", "in 1h")
            person.cycle()
        sb.heygen.finish(sb.heygen.renders[1], mp4())
        due_video.cycle()
        assert listed() == {stale.id}

        for person in (watcher, inactive, paused):
            person.watch("nasa")
        due.schedule("Due", at="in 1h")
        later.schedule("Later", at="in 5h")
        idle.run("add_draft", "--text", "Never scheduled")
        Tenant.objects.filter(pk=inactive.id).update(is_active=False)
        paused.say("/pause")
        clock.advance(minutes=61)

        with django_assert_num_queries(1):
            assert listed() == {watcher.id, due.id, stale.id, due_video.id}
        assert not OrmQ.objects.exists()

    def test_a_task_carries_a_chat_id_and_nothing_else(self, ada, bob):
        for person in (ada, bob):
            person.watch("nasa")

        command("run_coordinator")

        assert [(task.args(), task.kwargs()) for task in OrmQ.objects.order_by("pk")] == [
            ((ada.id,), {}),
            ((bob.id,), {}),
        ]

    def test_an_overrun_piles_nothing_up_and_puts_the_unserved_first(self, ada, bob):
        for person in (ada, bob):
            person.watch("nasa")
        command("run_coordinator")
        ada.cycle()

        command("run_coordinator")

        assert [task.args() for task in OrmQ.objects.order_by("pk")] == [(bob.id,), (ada.id,)]

    def test_each_worker_gets_as_many_tasks_as_the_others(self, ada, bob, settings):
        settings.Q_CLUSTER = {**settings.Q_CLUSTER, "workers": 2}
        Tenant.objects.bulk_create(Tenant(chat_id=-n, summary_due_at=timezone.now()) for n in range(1, 601))

        command("run_coordinator")

        assert [len(task.args()) for task in OrmQ.objects.all()] == [150] * 4

    def test_many_users_share_a_task(self, sb, ada, bob, monkeypatch, settings):
        monkeypatch.setattr(coordinator, "MAX_SEPARATE_TASKS", 1)
        settings.Q_CLUSTER = {**settings.Q_CLUSTER, "workers": 1}
        for person in (ada, bob):
            person.schedule(f"By {person.id}")

        command("run_coordinator")
        assert OrmQ.objects.count() == 1
        run_queue("cycles")

        assert (ada.posted, bob.posted) == (["By 1001"], ["By 2002"])

    @pytest.mark.slow
    def test_the_schedule_is_installed_once_and_keeps_its_next_run(self, sb, settings):
        command("migrate")
        Schedule.objects.update(next_run=(next_run := timezone.now()))

        command("migrate")

        assert list(Schedule.objects.values_list("minutes", "next_run")) == [(15, next_run)]
        assert settings.Q_CLUSTER["catch_up"] is False

    def test_the_scheduled_function_queues_the_users(self, ada):
        ada.schedule("Hello")

        schedule.tick()
        run_queue("cycles")

        assert ada.posted == ["Hello"]


class TestIsolation:
    @pytest.fixture(autouse=True)
    def work(self, sb, ada, bob):
        for person in (ada, bob):
            sb.x.post(person.watch(f"by_{person.x.handle}"), "News [score 8]")
            person.schedule(f"By {person.id}")

    @pytest.mark.slow
    def test_a_bad_key_fails_only_its_own_step(self, sb, ada, bob):
        sb.gemini.revoke(ada.gemini_key)

        run_everyone()

        steps = CycleRun.objects.for_chat(ada.id).get().steps
        assert [step["name"] for step in steps if step["status"] == "failed"] == ["score"]
        assert ada.posted and bob.posted and bob.digests

    @pytest.mark.slow
    def test_an_exception_fails_only_its_own_step(self, sb, ada, bob, monkeypatch):
        def crash(context, lease, allowance):
            if context.chat_id == ada.id:
                raise ValueError("private words")
            return 0

        monkeypatch.setattr("contentbot.cron.cycle.settle_threads", crash)
        author = ada.watch("threader")
        sb.x.post(author, "Two", reply_to=sb.x.post(author, "One"))

        assert ada.cycle()["threads"]["error"] == "Unexpected ValueError; see the log."
        assert ada.digests
        assert all(step["status"] == "ok" for step in bob.cycle().values())

    @pytest.mark.slow
    def test_a_hang_holds_up_no_other_user_and_no_other_step(self, sb, ada, bob, settings):
        sb.x.post(ada.watch("second"), "More news [score 8]")
        settings.CYCLE_SECONDS = 3
        settings.DATABASE_CONNECTIONS = 1
        sb.fail("x", f"GET /2/users/{sb.x.user('second').id}/tweets", "hang")

        coordinator.run_users(ada.id, bob.id)
        run_bot()

        runs = list(CycleRun.unscoped.order_by("pk"))
        assert [(run.chat_id, run.ok) for run in runs] == [(bob.id, True), (ada.id, False)]
        assert ada.digests and ada.posted

    @pytest.mark.slow
    def test_overlapping_cycles_send_once(self, sb, ada):
        sb.x.refuses_duplicates = False
        sb.latency["x"] = 0.05
        racers = [threading.Thread(target=coordinator.run_users, args=[ada.id]) for _ in range(4)]

        for racer in racers:
            racer.start()
        for racer in racers:
            racer.join()
        run_bot()

        assert (len(ada.posted), len(ada.digests)) == (1, 1)

    def test_a_cycle_that_lost_its_lease_stores_nothing(self, sb, ada, clock):
        def take_over(request, phase):
            if request.path.endswith("/tweets") and request.method == "GET" and phase == "before":
                clock.advance(minutes=11)
                with db_pool.database():
                    leases.acquire(f"cycle:{ada.id}", seconds=1)

        sb.on_request = take_over

        assert "taken over" in ada.cycle()["poll"]["error"]
        assert ada.digests == []


class TestCommand:
    def test_it_reports_each_step(self, ada):
        report = json.loads(ada.run("run_user_cron", "--json"))

        assert (report["chatId"], report["ok"]) == (ada.id, True)
        assert report["steps"][0] == {"name": "publish_drafts", "status": "ok", "count": 0, "error": None}
        assert "digest" in ada.run("run_user_cron")

    def test_all_goes_on_past_a_failure(self, ada, bob):
        ada.schedule("Held")
        bob.schedule("Sent")
        ada.x_keys.revoked = True

        with pytest.raises(CommandError, match="chat 1001: publish_drafts: X does not accept"):
            command("run_user_cron", "--all")

        assert bob.posted == ["Sent"]

    def test_it_refuses_while_a_cycle_is_running(self, ada):
        leases.acquire(f"cycle:{ada.id}", seconds=60)

        with pytest.raises(CommandError, match="already running"):
            ada.run("run_user_cron")

    @pytest.mark.parametrize(("given", "cause"), [("404", "no user"), ("abc", "whole number"), ("9" * 30, "whole")])
    def test_it_names_the_cause_of_bad_input(self, sb, given, cause):
        with pytest.raises(CommandError, match=cause):
            command("run_user_cron", given)

    def test_each_step_logs_one_line_with_the_chat(self, ada, caplog):
        with caplog.at_level(logging.INFO):
            steps = ada.cycle()

        assert [line.split()[:2] for line in caplog.messages] == [["chat=1001", f"step={name}"] for name in steps]
