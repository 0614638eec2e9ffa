"""What a user has said comes before publishing, and a corrected clock stalls nothing."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from django_q.models import Schedule

from contentbot.bot import client as api
from contentbot.bot.inbox import listening, receiving, updates
from contentbot.bot.models import Update
from contentbot.bot.outbox import notices
from contentbot.cron import coordinator, corrections
from contentbot.cron.models import Heartbeat
from contentbot.ops import health
from contentbot.serving import looking, loop
from tenants.runtime import leases, throttles
from tests.support.people import handle_updates, run_bot
from tests.support.processes import Serve, wait_until
from twitter.models import PublicFeed

DOORS = {
    "loop": lambda person: run_bot(updates=False),
    "command": lambda person: person.cycle(),
    "cycle": lambda person: coordinator.run_users(person.id),
}


@pytest.fixture(autouse=True)
def no_trouble_remembered(monkeypatch):
    monkeypatch.setattr(listening, "_backlog", listening._Backlog())


def use_a_webhook(settings, *, short_retry_seconds):
    """The sandbox delivers nothing to it, so the test stores each update when it is to arrive."""
    settings.TELEGRAM_WEBHOOK_URL = "https://bot.example/telegram/webhook"
    settings.SHORT_RETRY_SECONDS = short_retry_seconds
    receiving.register()


class TestWhatWasSaidComesFirst:
    @pytest.mark.slow
    @pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
    @pytest.mark.parametrize("is_stored", [True, False])
    def test_a_pause(self, ada, bob, door, is_stored):
        for person in (ada, bob):
            person.schedule("Overdue")
        ada.chat.say("/help")
        ada.chat.say("/pause")
        if is_stored:
            receiving.Poller().poll(seconds=0)

        for person in (ada, bob):
            door(person)

        assert (ada.posted, bob.posted) == ([], ["Overdue"]) and ada.tenant.paused_at

    def test_a_block_behind_more_updates_than_one_poll_brings(self, sb, ada):
        ada.schedule("Overdue")
        for _ in range(101):
            sb.telegram.group(-1, bot_status="administrator").seat(1).say("Chatter")
        ada.chat.block()

        run_bot(updates=False)

        assert ada.posted == []

    @pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
    def test_a_pause_in_the_middle_of_a_queue(self, sb, ada, door):
        def pause(request, phase):
            if request.line == "POST /2/tweets":
                updates.store([ada.chat.say("/pause")])

        for text in ("One", "Two"):
            ada.schedule(text)
        sb.on_request = pause

        door(ada)

        assert ada.posted == ["One"]

    @pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
    def test_a_pause_in_the_middle_of_a_thread(self, sb, ada, door):
        def pause(request, phase):
            if request.line == "POST /2/tweets":
                updates.store([ada.chat.say("/pause")])

        ada.schedule("One", "Two")
        sb.on_request = pause

        door(ada)

        assert ada.posted == ["One"]

    def test_a_webhook_is_given_time_to_deliver(self, sb, ada, settings):
        def deliver_at_the_second_look(request, phase):
            if len(sb.calls("telegram", "getWebhookInfo")) > 1:
                updates.store([pause])

        use_a_webhook(settings, short_retry_seconds=10)
        ada.schedule("Overdue")
        pause = ada.chat.say("/pause")
        sb.on_request = deliver_at_the_second_look

        run_bot(updates=False)

        assert ada.posted == [] and not sb.calls("telegram", "getUpdates")

    @pytest.mark.slow
    def test_a_pause_that_is_said_while_a_backlog_is_waited_for(self, sb, ada, bob, settings):
        def deliver_slowly(request, phase):
            looks = len(sb.calls("telegram", "getWebhookInfo"))
            if looks == 3 and len(said) == 1:
                said.append(ada.chat.say("/pause"))
            updates.store(said[: looks // 7])

        use_a_webhook(settings, short_retry_seconds=1)
        ada.schedule("Overdue")
        said = [bob.chat.say("/help")]
        sb.on_request = deliver_slowly

        run_bot(updates=False)

        assert ada.posted == [] and ada.tenant.paused_at

    @pytest.mark.slow
    def test_an_update_that_a_fast_clock_stored_is_not_taken_for_the_backlog(self, sb, ada, bob, settings):
        def deliver_at_the_third_look(request, phase):
            Update.objects.filter(chat_id=bob.id).update(received_at=timezone.now())
            if len(sb.calls("telegram", "getWebhookInfo")) > 2:
                updates.store([pause])

        bob.say("/help")
        use_a_webhook(settings, short_retry_seconds=10)
        ada.schedule("Overdue")
        pause = ada.chat.say("/pause")
        sb.on_request = deliver_at_the_third_look

        run_bot(updates=False)

        assert ada.posted == [] and ada.tenant.paused_at

    @pytest.mark.slow
    def test_one_lost_answer_does_not_end_the_wait_for_a_dead_pollers_lease(self, sb, ada, settings):
        settings.SHORT_RETRY_SECONDS = 1.5
        ada.schedule("Overdue")
        ada.chat.say("/pause")
        leases.acquire(receiving.POLLER_LEASE, seconds=2.5)
        sb.fail("telegram", "getWebhookInfo", "error", skip=8)

        run_bot(updates=False)

        assert ada.posted == [] and ada.tenant.paused_at

    @pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
    def test_posts_wait_while_telegram_cannot_be_heard(self, sb, ada, bob, door):
        for person in (ada, bob):
            person.schedule("Due")
        ada.chat.say("/pause")

        with sb.offline("telegram"):
            door(ada)
        assert ada.posted == bob.posted == []

        run_bot(updates=False)
        assert (ada.posted, bob.posted) == ([], ["Due"])

    def test_a_post_that_has_waited_two_hours_for_telegram_asks(self, sb, ada, wait):
        ada.schedule("Late")
        with sb.offline("telegram"):
            run_bot(updates=False)

        wait(hours=3)

        assert ada.posted == [] and ada.told("This was due")

    def test_a_thread_stops_when_telegram_goes_silent_and_carries_on_after(self, sb, ada, monkeypatch, wait):
        def go_silent(request, phase):
            if request.line == "POST /2/tweets":
                sb.fail("telegram", "getWebhookInfo", "error", times=None)

        monkeypatch.setattr(listening, "_ASK_EVERY_SECONDS", 0)
        ada.schedule("One", "Two")
        sb.on_request = go_silent

        run_bot(updates=False)
        assert ada.posted == ["One"]

        sb.heal()
        wait(minutes=5)
        assert ada.posted == ["One", "Two"]


def test_an_update_that_cannot_be_decrypted_is_told_and_blocks_nothing(ada):
    updates.store([ada.chat.say("Lost")])
    Update.objects.update(sealed="unknown:key")

    ada.say("Kept")

    assert ada.told("could not read") and ada.drafts.get().text == "Kept"


def test_no_thread_waits_for_a_chats_pace(sb, ada, settings, clock, monkeypatch):
    settings.TELEGRAM_CHAT_MESSAGES_PER_SECOND = 0.01
    monkeypatch.setattr(api, "_sleep", (pauses := []).append)
    updates.store([ada.chat.say("/help") for _ in range(4)])
    listening.handle_stored(ada.id)

    def send():
        while notices.deliver_next(ada.id, answers=True, patiently=False):
            pass
        return len(ada.chat.messages)

    assert send() == 3
    clock.advance(seconds=100)
    assert send() == 4 and max(pauses) < 1


class TestAClockSetBack:
    def test_a_lease_lasts_no_longer_than_its_length(self, database, clock):
        leases.acquire("held", seconds=60)
        leases.acquire("released", seconds=60).release()
        clock.advance(hours=-1)

        leases.acquire("released", seconds=60)
        for _ in range(2):
            with pytest.raises(leases.Busy):
                leases.acquire("held", seconds=1)
            clock.advance(seconds=31)
        leases.acquire("held", seconds=1)

    def test_nor_does_a_throttle(self, database, clock):
        throttles.count_each({"window": (5, 60)})
        throttles.use_up("rest", until=timezone.now() + timedelta(seconds=600))
        throttles.take_turn("pace", per_second=1)
        clock.advance(hours=-1)

        def turns():
            return [int(throttles.count_each({key: (1, 60)})[key] <= 5) for key in ("window", "rest")]

        assert throttles.take_turn("pace", per_second=1) <= 1 and turns() == [0, 0]
        clock.advance(seconds=61)
        assert turns() == [1, 0]
        clock.advance(seconds=540)
        assert turns() == [1, 1]

    def test_a_post_that_was_to_go_at_once_does_and_one_with_a_time_keeps_it(self, ada, bob, clock, wait):
        ada.schedule("At once")
        bob.schedule("Later", at="in 5m")
        clock.advance(hours=-1)

        corrections.pull_back()
        wait(minutes=10)

        assert (ada.posted, bob.posted) == (["At once"], [])

    def test_a_post_in_doubt_is_settled_without_waiting_for_a_cycle(self, sb, ada, clock):
        sb.x.clock_offset = -3600
        sb.fail("x", "POST /2/tweets", "lose_reply")
        ada.schedule("Hello")
        run_bot()
        sb.x.clock_offset = 0
        clock.advance(hours=-1)

        corrections.pull_back()
        clock.advance(minutes=2)
        run_bot()

        assert ada.posted == ["Hello"] and ada.drafts.get().status == "published"

    def test_messages_cycles_and_feeds_carry_on(self, sb, ada, clock, settings):
        settings.ALLOW_PRIVATE_HOSTS = ["127.0.0.1"]
        feed = sb.web.feed("/feed.xml")
        ada.run("watch", feed.url)
        ada.cycle()
        PublicFeed.objects.update(next_check_at=timezone.now() + timedelta(minutes=30))
        Schedule.objects.update(next_run=timezone.now() + timedelta(minutes=15))
        updates.store([ada.chat.say("Hello")])
        listening.handle_stored(ada.id)
        clock.advance(hours=-1)

        corrections.pull_back()
        run_bot()

        assert ada.told("Hello") and Schedule.objects.get().next_run <= timezone.now() + timedelta(minutes=15)
        assert PublicFeed.objects.get().next_check_at > timezone.now() + timedelta(minutes=29)
        clock.advance(minutes=31)
        feed.add("News [score 9]")
        ada.cycle()
        assert ada.digests

    @pytest.mark.slow
    def test_the_running_bot_does_not_wait_for_its_next_round_of_corrections(self, ada, clock, settings, monkeypatch):
        settings.TELEGRAM_BOT_TOKEN = ""
        monkeypatch.setattr(looking, "SELDOM", 10**6)
        stopping = threading.Event()

        def is_corrected():
            return Heartbeat.objects.get().beat_at < timezone.now()

        def run():
            loop.run(stopping, on_tick=lambda: None)
            connection.close()

        Heartbeat.objects.create(part="bot", process="elsewhere", beat_at=timezone.now() + timedelta(hours=1))
        (bot := threading.Thread(target=run)).start()
        try:
            wait_until(is_corrected)
            clock.advance(hours=-1)
            assert wait_until(is_corrected)
        finally:
            stopping.set()
            bot.join()

    def test_a_wait_that_telegram_asked_for_stands(self, sb, ada, clock):
        sb.fail("telegram", "sendMessage", "rate_limit", seconds=900)
        ada.chat.say("Hello")
        handle_updates()

        corrections.pull_back()
        clock.advance(minutes=10)
        run_bot()

        assert not ada.chat.messages

    def test_a_heartbeat_from_the_future_is_not_health(self, database, client, clock):
        for part in health.WORKERS:
            Heartbeat.objects.create(part=part, process="gone:1", beat_at=timezone.now())
        clock.advance(hours=-1)

        assert client.get("/healthz").status_code == 503


@pytest.mark.slow
def test_serve_is_unhealthy_and_holds_back_until_it_hears_updates(sb, ada, bob, process_env):
    for person in (ada, bob):
        person.schedule("Overdue")
    ada.chat.say("/pause")
    sb.fail("telegram", "getUpdates", "error", times=None)

    with Serve(env=process_env) as serve:
        deaf = {"database": True, "cycles": True, "interactive": True, "bot": False}
        wait_until(lambda: serve.get("/healthz").json() == deaf)
        sb.heal()
        serve.await_health()
        wait_until(lambda: bob.posted and ada.told("Paused"))

    assert ada.posted == []
