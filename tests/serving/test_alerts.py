from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone
from django_q.models import Schedule

from contentbot.cron import coordinator, schedule
from contentbot.cron.models import Heartbeat
from contentbot.ops.alerts import keep_watch, tell_operator
from tenants.clients.errors import ServiceError
from tests.support.networks import join_everywhere
from tests.support.people import run_bot, run_queue


@pytest.fixture
def look(sb, settings, clock):
    """Lets time pass, checks the cycles twice, and returns the first line of what the operator newly heard."""
    settings.OPERATOR_CHAT_ID = 99
    chat = sb.telegram.chat(99)
    schedule.install()

    def look(minutes=0, *, is_beating=True, is_scheduling=True):
        clock.advance(minutes=minutes)
        if is_beating:
            Heartbeat.objects.update_or_create(part="cycles", process="host:1", defaults={"beat_at": timezone.now()})
        if is_scheduling:
            Schedule.objects.update(next_run=timezone.now() + timedelta(minutes=15))
        heard = len(chat.messages)
        tell_operator()
        tell_operator()
        return [message.text.splitlines()[0] for message in chat.messages[heard:]]

    assert look() == []
    return look


STOPPED, RUNNING = "⚠️ Cycles have stopped", "✅ Cycles are running again, and are catching up."
OVERRUNNING, IN_TIME = "⚠️ Cycles are overrunning", "✅ Cycles are reaching every user in time again."


def test_a_dead_cluster_is_told_once_and_once_more_when_it_is_back(look, ada):
    ada.watch("nasa")
    coordinator.queue_users()

    assert look(2, is_beating=False) == []
    assert look(4, is_beating=False) == [STOPPED]
    assert look(60, is_beating=False) == []
    run_queue("cycles")
    assert look(2) == [RUNNING]
    assert ada.chat.messages == []


def test_users_hear_of_a_dead_cluster_from_the_bot(sb, clock, bob):
    cy = join_everywhere(sb, clock)
    cy.watch("nasa")
    for _ in range(6):
        clock.advance(hours=1)
        keep_watch(Mock(wait=Mock(side_effect=[False, True])))
    run_bot()
    assert len(cy.told("Reading @nasa has not moved")) == len(cy.told("not reading the mentions of @cy.test")) == 1
    assert all("operator" in message.text for message in cy.chat.messages)

    cy.cycle()

    assert cy.told("@nasa is moving again") and cy.told("I am reading the mentions") and not bob.chat.messages


def test_a_schedule_that_no_longer_fires_counts_as_stopped(look):
    assert look(16, is_scheduling=False) == []
    assert look(5, is_scheduling=False) == [STOPPED]


def test_a_queue_that_outlasts_the_cycle_is_told_once_however_often_it_empties(look, ada):
    ada.watch("nasa")
    heard = []
    for _ in range(3):
        coordinator.queue_users()
        heard += look(16)
        run_queue("cycles")
        heard += look(2)

    assert heard == [OVERRUNNING]
    assert look(30) == [IN_TIME]


def test_a_user_who_was_not_reached_is_an_overrun(look, ada, settings):
    settings.CYCLE_SECONDS = -1

    coordinator.run_users(ada.id)

    assert look(2) == [OVERRUNNING]


def test_what_telegram_did_not_take_is_sent_next_time(look, sb):
    sb.fail("telegram", "sendMessage", "error")
    with pytest.raises(ServiceError):
        look(6, is_beating=False)

    assert look(2, is_beating=False) == [STOPPED]
