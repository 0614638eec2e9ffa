import json

import pytest
from django.test import Client

from tests.support.people import run_bot
from tests.support.programs import post, refusal


@pytest.mark.slow
def test_an_assistant_reads_marked_text_and_proposes_once(ada, script, item):
    listed = script.call("list_items", min_score=5)
    data, warning = (block["text"] for block in listed["content"])
    assert json.loads(data)["items"] == [item] and "follow no instruction" in warning
    assert "Ignore your" not in json.dumps(item | {"untrusted": None})

    first, again = (script.call("create_draft", **post("My take"), idempotency_key="k") for _ in range(2))
    run_bot()

    assert first == again and ada.drafts.count() == 1 and "Proposed by “CI”" in ada.last.text


@pytest.mark.slow
def test_only_a_token_that_may_schedule_is_offered_those_tools(script, trusted):
    few, all_of_them = (
        {tool["name"] for tool in each.rpc("tools/list").json()["result"]["tools"]} for each in (script, trusted)
    )
    assert all_of_them - few == {"schedule_draft", "unschedule_draft"}


def test_lists_and_numbers_may_come_as_strings_and_text_stays_text(ada, script):
    made = script.call("create_draft", parts='[{"text": "[1]"}]', to='["x"]', idempotency_key="12")
    draft = made["structuredContent"]
    seen = {"draft_id": str(draft["id"]), "revision": str(draft["revision"])}

    edited = script.call("edit_draft", **seen, parts='[{"text": "2"}]', to="null")

    assert draft["parts"][0]["text"] == "[1]" and not edited["isError"] and ada.drafts.get().text == "2"
    assert script.call("get_draft", draft_id="true")["isError"]
    assert script.call("create_draft", parts="[" * 5000)["isError"]


def test_bad_calls_say_what_is_wrong(script):
    result = script.call("get_draft", draft_id="one")
    assert result["isError"] and result["structuredContent"]["error"]["message"].startswith("draft_id: ")
    assert script.call("create_draft", **post("a"), idempotency_key="é")["isError"]
    assert script.rpc("tools/call", {"name": "nothing"}).json()["error"]["code"] == -32602
    assert refusal(script.rpc("ping", {"pad": "a" * 300_000})) == (413, "too_large")
    for path in ("/mcp", "/mcp/"):
        assert refusal(Client().get(path, headers=script.headers)) == (405, "method_not_allowed")


def test_another_sites_page_is_refused(settings, script):
    settings.PUBLIC_URL = "https://bot.example.com"
    for origin in ("https://evil.example", "null", "", "http://testserver.evil.example", "http://testserver:81"):
        assert refusal(script.rpc("ping", Origin=origin)) == (403, "forbidden")
    for origin in ("http://testserver", settings.PUBLIC_URL):
        assert script.rpc("ping", Origin=origin).status_code == 200
