"""Other people's clients, against a real `serve`."""

import asyncio
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.browser import browser_page
from tests.support.processes import PATIENCE_SECONDS, ROOT, Serve, wait_until
from tests.support.programs import post

pytestmark = pytest.mark.slow


def test_the_sdks_own_client_on_both_revisions(ada, script, item, receiver, process_env):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async def converse(url, mode):
        async with (
            httpx2.AsyncClient(headers=script.headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            assert len((await client.list_tools()).tools) == 14 and "untrusted" in client.instructions
            assert (await call("get_overview"))["accounts"][0]["name"] == "x:ada"
            assert (await call("list_items", min_score=5))["items"][0]["id"] == item["id"]
            job = await call("draft_from_item", item_id=item["id"], idempotency_key="once for both")
            while (job := await call("get_job", job_id=job["id"]))["status"] in ("queued", "running"):
                await asyncio.sleep(0.2)
            assert job["status"] == "done"
            draft = await call("create_draft", **post(f"By {client.protocol_version}", publish_at="now"))
            refused = await client.call_tool(
                "schedule_draft", {"draft_id": draft["id"], "revision": 1, "publish_at": "now"}
            )
            assert refused.is_error
            return client.protocol_version

    secret = script.ask("POST", "/webhooks", {"url": receiver.url, "events": ["published"]})["secret"]
    with Serve(env=process_env) as serve:
        serve.await_health()
        assert [asyncio.run(converse(f"{serve.url}/mcp", mode)) for mode in ("auto", "legacy")] == [
            "2026-07-28",
            "2025-11-25",
        ]
        (card,) = wait_until(lambda: ada.told("By 2025-11-25"))
        assert ada.posted == [] and ada.drafts.count() == 3
        ada.chat.press("Publish", card)
        (event,) = wait_until(lambda: receiver.events(secret))
        assert event["data"]["texts"] == ada.posted == ["By 2025-11-25"]
        assert "Traceback" not in serve.log and script.secret not in serve.log


def test_schemathesis_finds_nothing(ada, trusted, item, process_env, tmp_path):
    trusted.finish(trusted.upload(trusted.propose("One to start from")).json())
    answers = tmp_path / "answers"
    hooks = {"SCHEMATHESIS_HOOKS": "tests.api.fuzzing", "PYTHONPATH": str(ROOT), "ANSWERS_FILE": str(answers)}
    # With no workers, none of the addresses that it makes up is ever looked up or fetched.
    with Serve("--only", "web", env=process_env) as serve:
        run = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "--no-color"),
                *("--config-file", Path(__file__).with_name("schemathesis.toml")),
                *("run", f"{serve.url}/api/v1/openapi.json", "--header", f"Authorization: Bearer {trusted.secret}"),
                *("--checks", "all", "--seed", "1", "--max-examples", "15", "--generation-database", "none"),
                # These judge by the clock, and so fail on a busy machine.
                *("--suppress-health-check", "too_slow", "--request-timeout", str(PATIENCE_SECONDS)),
            ],
            cwd=tmp_path,
            env=process_env | hooks | {"NO_PROXY": "*", "no_proxy": "*", "PYTHONHASHSEED": "0"},
            capture_output=True,
            text=True,
        )
        print(run.stdout, run.stderr)
        assert run.returncode == 0 and "Traceback" not in serve.log
    successes = Counter(name for name, status in map(str.split, answers.read_text().splitlines()) if status < "300")
    paths = trusted.get("/openapi.json")["paths"].values()
    every_route = {operation["operationId"] for methods in paths for operation in methods.values()}
    assert set(successes) == every_route, "A route was only ever refused, so little of it was tested."
    assert min(successes["create_draft"], successes["edit_draft"], successes["schedule_draft"]) >= 5, successes


def test_an_answer_to_head_leaves_nothing_on_the_connection(script, process_env):
    with Serve("--only", "web", env=process_env) as serve:
        address = urlsplit(serve.url)
        paths = ("/api/v1/me", "/api/v1/docs", "/mcp", "/healthz", "/admin/login/")
        asked = "".join(f"HEAD {path} HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n" for path in paths)
        with socket.create_connection((address.hostname, address.port), PATIENCE_SECONDS) as connection:
            connection.sendall(f"{asked[:-2]}Connection: close\r\n\r\n".encode())
            *answers, rest = connection.makefile("rb").read().split(b"\r\n\r\n")

    assert [answer[:8] for answer in answers] == [b"HTTP/1.1"] * len(paths) and rest == b""


def test_the_reference_needs_no_other_host(sb, process_env):
    with Serve("--only", "web", env=process_env) as serve, browser_page() as page:
        asked = []

        def only_our_own(route):
            asked.append(route.request.url)
            route.continue_() if route.request.url.startswith(serve.url) else route.abort()

        page.route("**", only_our_own)
        page.goto(f"{serve.url}/api/v1/docs")
        page.locator("#operations-Drafts-create_draft").click()
        page.get_by_text("Idempotency-Key").first.wait_for()

        assert [url for url in asked if not url.startswith(serve.url)] == []
