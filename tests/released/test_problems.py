"""What a release had told its users is not told again, and they still hear when it is over."""

import pytest
from django.core.management import call_command

from contentbot.ops import schema
from publishing.standing import Standing
from tenants.models import Problem
from tests.released.releases import Release


@pytest.mark.slow
@pytest.mark.parametrize("release", [Release(2)])
def test_every_flag_becomes_a_problem_that_was_told(cast, not_upgraded, wait):
    ada = cast.ada
    old = {model.__name__: model._default_manager.all() for model in schema.stored_models()}
    old["TwitterAccount"].filter(handle="nasa").update(trouble="protected", last_error="It is protected.")
    old["Inbox"].update(is_told=True, last_error="The server is down.")
    old["Webhook"].update(is_failing=True, last_error="It answered 500.")
    old["Draft"].filter(status="scheduled").update(delay_told=True, last_error="Too many requests.")
    old["Video"].update(status="generating", stale_told=True)

    call_command("migrate", verbosity=0)

    told = Problem.objects.for_chat(ada.id).exclude(told_at=None)
    assert {problem.kind for problem in told} >= {"source", "mentions", "webhook", "delay", "video"}
    assert "I can’t read @nasa. It is protected." in [each.in_words for each in Standing(ada.tenant).problems]
    wait(hours=1)
    ada.cycle()
    assert not told.filter(kind="mentions").exists() and not told.filter(about="@nasa").exists()
    assert ada.told("@nasa again") and not ada.told("can’t read") and not ada.told("not reading the mentions")
