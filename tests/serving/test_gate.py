import threading
from unittest import mock

from django.db import transaction

from contentbot.bot import routes
from contentbot.serving import interactive
from tests.support.people import handle_updates


def test_an_interactive_job_cannot_call_a_service_inside_a_transaction(sb, ada, bob, monkeypatch, caplog, settings):
    settings.INTERACTIVE_WORKERS = 1

    @transaction.atomic
    def careless(chat, context, **_):
        stopping.set()
        context.x.me()

    stopping = threading.Event()
    ada.chat.say("/watch @nasa")
    handle_updates()
    monkeypatch.setattr(routes, "jobs", dict.fromkeys(routes.jobs, careless))
    before = len(sb.requests)

    interactive.run(stopping, mock.Mock())

    assert "must not stay open across a network call" in caplog.text
    assert len(sb.requests) == before
