import math
from unittest import mock

import pytest
from django.db import OperationalError
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from contentbot.cron import coordinator
from contentbot.cron.models import Heartbeat
from contentbot.ops import health
from tests.support.people import run_bot


def beat(*parts, process="host:1"):
    for part in parts:
        Heartbeat.objects.update_or_create(part=part, process=process, defaults={"beat_at": timezone.now()})


@pytest.mark.django_db
class TestHealthz:
    def test_it_needs_a_fresh_heartbeat_from_every_worker(self, client, clock):
        assert client.get("/healthz").status_code == 503
        beat(*health.WORKERS)
        assert client.get("/healthz").status_code == 200

        clock.advance(seconds=61)
        beat("cycles", "bot")

        response = client.get("/healthz")
        assert response.status_code == 503
        assert response.json() == {"database": True, "cycles": True, "interactive": False, "bot": True}

    def test_a_host_that_is_gone_does_not_count_against_one_that_works(self, client, clock):
        beat(*health.WORKERS, process="retired:1")
        clock.advance(hours=1)
        beat(*health.WORKERS)

        assert client.get("/healthz").status_code == 200

    def test_it_answers_a_probe_that_comes_by_address(self, client, settings):
        settings.SECURE_SSL_REDIRECT = True
        beat(*health.WORKERS)

        assert client.get("/healthz", headers={"Host": "192.0.2.7:8000"}).status_code == 200

    def test_it_fails_with_the_database(self, client):
        with mock.patch("django.db.backends.utils.CursorWrapper.execute", side_effect=OperationalError):
            response = client.get("/healthz")

        assert (response.status_code, response.json()) == (503, {"database": False})


class TestMetrics:
    @pytest.fixture
    def scrape(self, client, settings, sb):
        settings.ADMIN_SECRET = "secret"

        def scrape():
            text = client.get("/internal/metrics", headers={"Authorization": "Bearer secret"}).content.decode()
            samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
            return {" ".join([s.name.removeprefix("contentbot_"), *s.labels.values()]): s.value for s in samples}

        return scrape

    def test_they_need_the_secret(self, scrape, client):
        assert client.get("/internal/metrics").status_code == 401
        assert scrape()["worker_up bot"] == 0

    def test_queue_depth_and_cycle_time(self, clock, scrape, ada, bob):
        for person in (ada, bob):
            person.watch("nasa")
        coordinator.queue_users()
        clock.advance(seconds=100)
        assert math.isnan(scrape()["cycle_seconds 1"])

        ada.cycle()

        metrics = scrape()
        assert (metrics["queue_depth cycles"], metrics["queue_depth interactive"], metrics["cycles"]) == (2, 0, 1)
        assert 100 <= metrics["queue_wait_seconds cycles"] < 160
        assert metrics["cycle_seconds 1"] > 0

    def test_publish_lateness(self, clock, scrape, ada):
        ada.schedule("First", "Second", at="in 1h")
        clock.advance(minutes=65)
        assert scrape()["drafts_overdue"] == 1

        run_bot()

        metrics = scrape()
        assert metrics["publish_lateness_seconds 0.5"] == pytest.approx(300, abs=60)
        assert metrics["drafts_overdue"] == 0

    def test_errors_are_counted_by_service_for_a_while(self, clock, scrape, sb, ada, bob):
        sb.x.post(ada.watch("nasa"), "News")
        sb.gemini.revoke(ada.gemini_key)
        ada.cycle()
        bob.watch("nasa")
        sb.fail("x", "GET /2/users/.*/tweets", "error", times=None)
        bob.cycle()
        sb.fail("telegram", "sendMessage", "error")
        ada.say("/help")

        def errors():
            return {name.split()[1]: value for name, value in scrape().items() if name.startswith("errors") and value}

        assert errors() == {"gemini": 1, "x": 1, "telegram": 1}
        clock.advance(minutes=16)
        assert errors() == {}
