"""Every route and every tool: with no token, with a second user's ids, and with a token that may not schedule."""

import re

import pytest

from contentbot.api.tools import TOOLS
from tests.bot.test_buttons import rows_of
from tests.support.people import do, run_bot
from tests.support.programs import Program, post, refusal

MISSING = 10**9
# A valid request to each route that takes a body. `revision` and `item_id` are filled in.
BODIES = {
    "create_draft": post("New words", publish_at="now"),
    "draft_from_link": {"url": "http://127.0.0.1:9/page"},
    "draft_from_item": {"item_id": 0},
    "edit_draft": post("Other words", revision=0),
    "delete_draft": {"revision": 0},
    "schedule_draft": {"revision": 0, "publish_at": "now"},
    "unschedule_draft": {"revision": 0},
    "add_source": {"source": "http://127.0.0.1:9/feed"},
    "change_source": {"paused": True},
    "rate_item": {"liked": True},
    "add_webhook": {"url": "http://127.0.0.1:9/hook", "events": ["digest"]},
}


@pytest.fixture
def ids(ada, script, item):
    """Of one of everything that Ada has. Her draft is a proposal with a picture, which she has scheduled."""
    draft = script.propose("Secret words")
    job = script.finish(script.upload(draft).json())
    ada.press("Next slot")
    draft = script.get(f"/drafts/{draft['id']}")
    assert draft["status"] == "scheduled"
    return {
        "drafts": draft["id"],
        "revision": draft["revision"],
        "media": draft["parts"][0]["media"][0]["id"],
        "items": item["id"],
        "sources": item["source_id"],
        "jobs": job["id"],
        "webhooks": script.ask("POST", "/webhooks", BODIES["add_webhook"])["id"],
    }


def body_for(name, ids):
    filled = {"revision": ids["revision"], "item_id": ids["items"]}
    return {field: filled.get(field, value) for field, value in BODIES.get(name, {}).items()}


def every_route(program, ids):
    """Yields each operation's name, whether it names an id, and its response."""
    for template, methods in program.get("/openapi.json")["paths"].items():
        path = re.sub(r"(\w+)/\{\w+\}", lambda match: f"{match[1]}/{ids[match[1]]}", template.removeprefix("/api/v1"))
        for method, operation in methods.items():
            name = operation["operationId"]
            if name == "add_media":
                response = program.upload({"id": ids["drafts"], "revision": ids["revision"]})
            elif method == "delete":
                response = program.send("DELETE", f"{path}?revision={ids['revision']}")
            else:
                response = program.send(method.upper(), path, body_for(name, ids) or None)
            yield name, "{" in template or name == "draft_from_item", response


def every_tool(program, ids):
    for name, tool in TOOLS.items():
        subject = {tool.subject: ids[tool.subject.replace("_id", "s")]} if tool.subject else {}
        result = program.call(name, **subject, **body_for(name, ids))
        yield name, bool(subject) or name == "draft_from_item", result["structuredContent"]


def test_no_route_answers_without_a_working_token(ada, script):
    ids = dict.fromkeys(("drafts", "revision", "media", "items", "sources", "jobs", "webhooks"), 1)
    script.headers = {}
    assert {refusal(response) for _, _, response in every_route(script, ids)} == {(401, "unauthorized")}
    for header in ("", "Bearer", "Bearer ", "Bearer é", f"Basic {script.secret}", f"Bearer {script.secret[:-1]}"):
        script.headers = {"Authorization": header}
        assert script.send("GET", "/me")["WWW-Authenticate"] == "Bearer" and script.rpc("ping").status_code == 401

    script.headers = {"Authorization": f"bearer {script.secret}"}
    assert script.get("/me")
    ada.tenant.change(is_active=False)
    assert refusal(script.send("GET", "/me")) == (403, "forbidden")


@pytest.mark.slow
def test_another_users_id_looks_like_one_that_does_not_exist(ada, bob, ids):
    outsider, before = Program(bob, "--can-schedule"), rows_of(ada)
    missing = dict.fromkeys(ids, MISSING)
    nothing = outsider.send("GET", f"/drafts/{MISSING}").json()

    routes = list(every_route(outsider, ids))
    answers = [(name, has_id, response.json()) for name, has_id, response in routes] + list(every_tool(outsider, ids))
    run_bot()

    assert {response.status_code for _, has_id, response in routes if has_id} == {404}
    assert [name for name, has_id, answer in answers if (answer == nothing) != has_id] == []
    assert all(answer == nothing for _, has_id, answer in every_tool(outsider, missing) if has_id)
    assert not re.search(r"Secret|nasa|\bada\b", str(answers)) and len(answers) > 40
    assert rows_of(ada) == before


@pytest.mark.slow
@pytest.mark.parametrize("whose", ["its own, scheduled", pytest.param("the user's own", marks=pytest.mark.slow)])
def test_a_token_without_the_right_publishes_nothing_and_disturbs_nothing(ada, script, ids, whose):
    if whose == "the user's own":
        ada.say("My own words")
        ids |= {"drafts": ada.drafts.last().pk, "revision": 1}
    before = script.get(f"/drafts/{ids['drafts']}"), script.get("/queue")

    tools = {name for name, _, answer in every_tool(script, ids) if "'forbidden'" in str(answer)}
    statuses = {name: response.status_code for name, _, response in every_route(script, ids)}
    run_bot()
    ada.cycle()

    changes = {"edit_draft", "delete_draft", "schedule_draft", "unschedule_draft"}
    refused = {name: status for name, status in statuses.items() if status >= 400}
    assert tools == changes and refused == dict.fromkeys([*changes, "add_media", "remove_media"], 403)
    assert (script.get(f"/drafts/{ids['drafts']}"), script.get("/queue")) == before and ada.posted == []


def test_it_changes_only_its_own_proposals_and_cannot_schedule_them(ada, script):
    draft, other = script.propose("Mine"), Program(ada, label="Other")
    path = f"/drafts/{draft['id']}"

    assert refusal(script.send("POST", f"{path}/schedule", {"revision": 1, "publish_at": "now"}))[0] == 403
    assert refusal(other.send("DELETE", f"{path}?revision=1"))[0] == 403
    assert script.ask("DELETE", f"{path}?revision=1")["status"] == "deleted"


@pytest.mark.slow
def test_a_thread_that_is_partly_out_is_no_longer_the_tokens(sb, ada, script):
    sb.x.post(ada.x, "Said before")
    path = f"/drafts/{script.propose('Goes out', 'Said before')['id']}"
    run_bot()
    do(ada, "Publish", "Next slot", "Unschedule")
    draft = script.get(path)

    assert draft["status"] == "draft" and ada.posted[-1] == "Goes out"
    assert refusal(script.upload(draft, part=1)) == (403, "forbidden")
    assert refusal(script.send("DELETE", f"{path}?revision={draft['revision']}")) == (403, "forbidden")
