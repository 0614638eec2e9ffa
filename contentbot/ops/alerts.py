"""Watching the cycles from outside. The operator is told when they stop or overrun, and again when that is over.

Those messages go straight to Telegram, because the outbox is for users and the operator need not be one.
"""

import logging
import threading
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django_q.models import Schedule

from contentbot.bot.client import await_turn, telegram
from contentbot.bot.outbox.messages import words
from contentbot.cron.coordinator import review_if_no_cycle_runs, unfetched
from contentbot.cron.models import Alert, Heartbeat
from contentbot.cron.schedule import CYCLE_MINUTES, NAME
from tenants.clients.errors import ServiceError
from tenants.runtime import db_pool, leases

logger = logging.getLogger(__name__)

LOOK_SECONDS = 120
CYCLE = timedelta(minutes=CYCLE_MINUTES)
# Long enough for the supervisor to have tried a restart.
PATIENCE = timedelta(minutes=5)


def keep_watch(stopping: threading.Event) -> None:
    # Waiting first gives workers that were started at the same time their chance to catch up.
    while not stopping.wait(LOOK_SECONDS):
        try:
            with db_pool.database():
                review_if_no_cycle_runs()
                if settings.OPERATOR_CHAT_ID:
                    tell_operator()
        except ServiceError as error:
            logger.warning("OPERATOR_CHAT_ID could not be told: %s", error)
        except Exception:
            logger.exception("The cycles could not be checked")


def tell_operator() -> None:
    """What Telegram did not take is sent the next time."""
    with suppress(leases.Busy), leases.holding("alerts", seconds=LOOK_SECONDS):
        now = timezone.now()
        if _have_stopped():
            Alert.note(Alert.Kind.STOPPED)
        elif _has_waited_a_whole_cycle() and not Alert.objects.filter(kind=Alert.Kind.STOPPED).exists():
            Alert.note(Alert.Kind.OVERRUN)
        # An overrun shows for only part of each cycle, so it is over when a whole one has passed without it.
        over_if_seen_before = {Alert.Kind.STOPPED.value: now, Alert.Kind.OVERRUN.value: now - 2 * CYCLE}
        for alert in Alert.objects.order_by("kind"):
            if alert.seen_at < over_if_seen_before[alert.kind]:
                if alert.is_told:
                    _send(alert, is_over=True)
                alert.delete()
            elif not alert.is_told:
                _send(alert, is_over=False)
                Alert.objects.filter(pk=alert.pk).update(is_told=True)


def _have_stopped() -> bool:
    long_ago = timezone.now() - PATIENCE
    is_beating = Heartbeat.objects.filter(part="cycles", beat_at__gt=long_ago).exists()
    return not is_beating or not Schedule.objects.filter(name=NAME, next_run__gt=long_ago).exists()


def _has_waited_a_whole_cycle() -> bool:
    return unfetched(queued_by=timezone.now() - CYCLE).exists()


def _send(alert: Alert, *, is_over: bool) -> None:
    text = words("operator_alert", kind=alert.kind, is_over=is_over)
    await_turn(settings.OPERATOR_CHAT_ID, is_answer=False)
    telegram().call("sendMessage", chat_id=settings.OPERATOR_CHAT_ID, text=text, parse_mode="HTML")
