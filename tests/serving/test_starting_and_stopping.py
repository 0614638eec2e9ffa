import os
import signal
import socket
import threading

import pytest
from django.core.management import CommandError

from contentbot.cron.models import Heartbeat
from contentbot.serving import greeting
from publishing.models import Draft
from tenants.models import Tenant
from tests.support.people import Person, command
from tests.support.processes import Serve, wait_until


@pytest.mark.slow
def test_a_first_run_says_what_to_do_and_ctrl_c_leaves_nothing(process_env, tmp_path):
    untouched = dict.fromkeys(("DATABASE_URL", "SECRET_KEY", "ENCRYPTION_KEYS", "TELEGRAM_BOT_TOKEN"), "")
    with Serve(env=process_env | untouched | {"CONTENTBOT_HOME": str(tmp_path / "new")}) as serve:
        serve.await_health()
        serve.await_printed("@BotFather(.|\n)*TELEGRAM_BOT_TOKEN=")
        assert "manage.py createsuperuser" in serve.printed
        assert serve.get("/admin/login/").status_code == 200

        os.killpg(serve.process.pid, signal.SIGINT)

        assert (serve.wait(), serve.family()) == (0, [])
        assert "Traceback" not in serve.log and "before it had finished" not in serve.log


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_when_the_supervisor_goes_a_post_in_flight_is_finished_and_nothing_is_left(sb, ada, process_env, how):
    in_flight, released = threading.Event(), threading.Event()

    def hold(request, phase):
        if request.line == "POST /2/tweets":
            in_flight.set()
            released.wait(30)

    sb.on_request = hold
    draft = ada.schedule("Hello")
    with Serve(env=process_env) as serve:
        serve.await_health()
        wait_until(in_flight.is_set)

        serve.process.send_signal(how)
        wait_until(lambda: list(Heartbeat.objects.values_list("part", flat=True)) == ["bot"])
        released.set()

        assert serve.wait() == (0 if how == signal.SIGTERM else -how)
        wait_until(lambda: not serve.family())
    draft.refresh_from_db()
    assert (draft.status, ada.posted) == (Draft.Status.PUBLISHED, ["Hello"])
    assert not Heartbeat.objects.exists()


def test_a_port_in_use_gives_one_clear_line():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CommandError) as refusal:
        command("serve", "--port", port := taken.getsockname()[1])

    assert str(refusal.value) == (
        f"Cannot listen on 127.0.0.1 port {port}: Address already in use. Choose another with --port or --host."
    )


def test_one_invite_is_offered_until_there_is_a_user(sb):
    (offer,) = greeting.about_bot()
    assert list(greeting.about_bot()) == [offer]

    Person(sb, 7, "first").say(f"/start {offer.split('?start=')[1]}")

    assert Tenant.objects.filter(pk=7).exists()
    assert list(greeting.about_bot()) == []


def test_a_wrong_token_is_named(sb, settings):
    settings.TELEGRAM_BOT_TOKEN = "1:wrong"

    assert "TELEGRAM_BOT_TOKEN is missing or wrong" in next(greeting.about_bot())
