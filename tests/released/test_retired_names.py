"""Rows that were stored under names which the bot no longer knows."""

import pytest
from django.core.management import call_command

from contentbot.bot.models import Conversation
from contentbot.jobs.models import Job
from contentbot.ops import schema
from tests.released.releases import Release


@pytest.mark.slow
@pytest.mark.parametrize("release", [Release(1)])
def test_they_are_converted_or_closed_with_a_word(cast, not_upgraded, wait):
    ada, bob = cast.ada, cast.bob
    old = {model.__name__: model._default_manager for model in schema.stored_models()}
    old["Conversation"].update(question="await_decision")
    old["Job"].update(name="schedule_rows")
    content = {"args": {"draft_id": 2}, "question": None}
    old["Job"].create(chat_id=ada.id, name="remove_from_x", sealed=Job.seal(ada.id, content))
    old["Tenant"].filter(pk=bob.id).update(setup_left=["accounts", "gemini", "x", "zone"])
    old["Notice"].create(chat_id=ada.id, kind="import_preview", data={"message_id": 7, "count": 1})
    old["Notice"].create(chat_id=ada.id, kind="posted_twice", data={"handle": "ada", "post_id": 2021})

    call_command("migrate", verbosity=0)

    assert not Conversation.unscoped.exists()
    assert list(Job.unscoped.values_list("name", flat=True)) == ["take_down"]
    assert bob.tenant.setup_left == ["sources", "model", "account", "zone"]
    wait(minutes=3)
    for step in ("accounts", "gemini", "x"):
        bob.chat.press_data(f"skip:{step}")
    wait(seconds=1)
    assert bob.tenant.setup_left == ["zone"]
    assert ada.told("That preview is closed") and bob.told("That preview is closed")
    assert ada.told("now up twice")
    assert ada.drafts.get(pk=2).status == "taken_down"
