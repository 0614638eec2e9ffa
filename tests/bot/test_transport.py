import json
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError
from django.utils import timezone

from contentbot.bot import client as api
from contentbot.bot.inbox import receiving, updates, webhook
from contentbot.bot.models import Update
from contentbot.cron import corrections
from contentbot.jobs import queue
from contentbot.jobs.models import Job
from contentbot.lanes import Lane
from tests.support.people import handle_chat, handle_updates, run_bot, run_queue
from tests.support.processes import wait_until


def test_an_update_is_stored_sealed_before_it_is_acknowledged_and_erased_once_handled(sb, ada):
    ada.chat.say("Private words")
    receiving.Poller().poll(seconds=0)
    assert "Private" not in Update.objects.get().sealed
    assert not any(call.json.get("offset") for call in sb.calls("telegram", "getUpdates"))

    # A new poller, as after a restart, is given the same update again.
    run_bot()

    assert ada.drafts.get().text == "Private words" and Update.objects.get().sealed == ""


def test_a_restart_in_mid_conversation_loses_nothing(ada, monkeypatch):
    ada.say("First try")
    ada.press("Edit")
    ada.chat.say("Second try")
    with monkeypatch.context() as patched, pytest.raises(OperationalError):
        patched.setattr(updates.Chat, "take_replaceable", Mock(side_effect=OperationalError))
        handle_updates()
    assert ada.drafts.get().text == "First try"

    run_bot()

    assert (ada.drafts.get().text, ada.drafts.get().revision) == ("Second try", 2)


def test_a_message_whose_sender_died_holds_up_its_chat_for_under_a_minute(ada, wait, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(OperationalError):
        patched.setattr("contentbot.bot.outbox.notices.compose", Mock(side_effect=OperationalError))
        ada.say("Hello")

    wait(seconds=45)

    assert ada.told("Hello")


def test_a_chats_updates_are_handled_in_order(ada, bob):
    for text in ("/settings", "One", "Two", "Three"):
        ada.chat.say(text)
        bob.chat.say(text.upper())

    run_bot()

    assert [draft.text for draft in ada.drafts] == ["One", "Two", "Three"]
    assert [draft.text for draft in bob.drafts] == ["ONE", "TWO", "THREE"]


def test_talk_in_a_group_is_ignored(sb, ada):
    sb.telegram.group(-1, bot_status="administrator").seat(ada.id).say("Hello")

    run_bot()

    assert not ada.drafts and not sb.calls("telegram", "send")


@pytest.mark.slow
def test_every_command_in_the_menu_answers(sb, ada):
    receiving.register()
    names = [entry["command"] for entry in sb.telegram.commands]
    assert {"start", "help", "watch", "sources", "drafts", "queue", "video", "status", "forget"} <= set(names)

    for name in names:
        before = len(ada.chat.messages)
        assert "⚠️" not in ada.say(f"/{name}").text and "don’t know" not in ada.last.text
        assert len(ada.chat.messages) > before


class TestSlowWork:
    def test_it_shows_progress_and_waits_on_its_own_queue(self, sb, ada):
        post = sb.x.post(sb.x.add_user("nasa"), "We landed")
        sb.requests.clear()
        ada.chat.say(post.url)

        handle_updates()
        assert "Writing" in ada.last.text and {call.service for call in sb.requests} == {"telegram"}
        run_queue("cycles")
        assert not ada.drafts
        run_bot()

        (card,) = ada.chat.messages
        assert ada.drafts.get().text in card.text

    def test_one_job_a_user_runs_at_a_time(self, ada, bob):
        ada.chat.say("/watch @ada")
        handle_updates()
        running = Job.objects.for_chat(ada.id).filter(started_at__isnull=False)
        Job.objects.for_chat(ada.id).update(started_at=timezone.now())
        for person in (ada, bob):
            person.say("/watch @bob")
        assert not queue.run_next(ada.id)
        assert (len(ada.told("Watching")), len(bob.told("Watching"))) == (0, 1)

        running.delete()
        run_bot()

        assert ada.told("Watching")

    @pytest.mark.parametrize("started", [timedelta(), timedelta(days=1)], ids=["now", "before the clock went back"])
    def test_a_job_that_was_cut_off_is_told_and_not_paid_for_again(self, sb, ada, wait, started):
        ada.chat.say("/watch @ada")
        handle_updates()
        Job.objects.for_chat(ada.id).update(started_at=timezone.now() + started)
        corrections.pull_back()

        wait(minutes=8)

        assert "restarted" in ada.last.text and sb.x.bill(ada.x) == 0


class TestPacing:
    @pytest.fixture
    def pauses(self, sb, settings, clock, monkeypatch):
        settings.TELEGRAM_MESSAGES_PER_SECOND, settings.TELEGRAM_CHAT_MESSAGES_PER_SECOND = 25, 0.9
        pauses = []
        monkeypatch.setattr(api, "_sleep", pauses.append)
        return pauses

    def test_a_chat_is_never_sent_more_than_telegram_allows(self, sb, ada, pauses, clock, monkeypatch):
        sb.telegram.enforces_rate_limits = True
        monkeypatch.setattr(api, "_sleep", lambda seconds: clock.advance(seconds=seconds))
        for number in range(15):
            ada.chat.say(f"Draft {number}")

        run_bot()

        assert [call.status for call in sb.calls("telegram", "sendMessage")] == [200] * 15

    def test_answers_go_ahead_of_digests(self, pauses, settings):
        settings.TELEGRAM_MESSAGES_PER_SECOND = 0.1
        for chat_id in range(4):
            api.await_turn(chat_id, is_answer=False)
        last_digest = pauses[-1]

        api.await_turn(5, is_answer=True)

        assert last_digest > 20 and pauses[-1] == 0


class TestWebhook:
    @pytest.fixture
    def deliver(self, sb, client, settings):
        settings.TELEGRAM_WEBHOOK_URL = "https://bot.example/telegram/webhook"
        receiving.register()
        secret = sb.calls("telegram", "setWebhook")[0].json["secret_token"]

        def deliver(body, secret=secret):
            headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
            return client.post("/telegram/webhook", body, "application/json", headers=headers).status_code

        return deliver

    def test_an_update_delivered_twice_is_handled_once(self, ada, deliver, monkeypatch):
        monkeypatch.setattr(webhook, "handling", lane := Lane("webhook", work=handle_chat, threads=8))
        update = ada.chat.say("Hello")

        assert [deliver(update), deliver(update)] == [200, 200]

        wait_until(lambda: ada.chat.messages)
        lane.stop(wait=True)
        assert ada.drafts.count() == len(ada.chat.messages) == 1

    def test_a_wrong_secret_or_body_is_refused(self, ada, deliver):
        update = json.dumps(ada.chat.say("Hello"))

        assert [deliver(update, ""), deliver(update, "é"), deliver("[]"), deliver("{")] == [401, 401, 400, 400]
        assert not Update.objects.exists()

    def test_it_is_closed_unless_configured(self, sb, client):
        assert client.post("/telegram/webhook", {}, "application/json").status_code == 404
