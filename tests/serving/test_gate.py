import time

from django.db import transaction

from contentbot.bot import jobs, routes
from tests.people import handle_updates


def test_an_interactive_job_cannot_call_a_service_inside_a_transaction(sb, ada, bob, monkeypatch, caplog):
    @transaction.atomic
    def careless(chat, context, **_):
        context.x.me()

    ada.chat.say("/watch @nasa")
    handle_updates()
    monkeypatch.setattr(routes, "jobs", dict.fromkeys(routes.jobs, careless))
    monkeypatch.setattr(jobs, "_threads", None)
    jobs.run_on_threads()
    before = len(sb.requests)

    jobs.run_next(ada.id)
    while ada.id in jobs._threads:
        time.sleep(0.01)
    jobs._threads.stop(wait=True)

    assert "must not stay open across a network call" in caplog.text
    assert len(sb.requests) == before
