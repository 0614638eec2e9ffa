"""Creating drafts through the API of an idle `serve`, and what the API and MCP add to its memory."""

import time

import httpx

from contentbot.api import tokens
from publishing.models import Draft
from tests.load.cycle import Workload
from tests.load.reporting import percentile, report, require
from tests.load.stage import stage

SETTLE_SECONDS = 10
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def measure_api(*, sqlite, users=50, drafts=200):
    with stage(sqlite=sqlite) as staged:
        workload = Workload(staged.sb, users)
        with staged.serving() as serve:
            workload.run()
            token = tokens.create_token(1, "Bench", can_schedule=False)
            headers = {"Authorization": f"Bearer {tokens.issue_secret(token)}", "Accept": "application/json"}
            before, statuses, times = serve.megabytes(), [], []
            with httpx.Client(base_url=serve.url, headers=headers, trust_env=False, timeout=60) as client:
                for number in range(drafts):
                    body, key = {"parts": [{"text": f"Release {number} is out."}]}, {"Idempotency-Key": str(number)}
                    started = time.perf_counter()
                    statuses.append(client.post("/api/v1/drafts", json=body, headers=key).status_code)
                    times.append((time.perf_counter() - started) * 1000)
                tools = client.post("/mcp", json=LIST_TOOLS).json()["result"]["tools"]
            time.sleep(SETTLE_SECONDS)
            after = serve.megabytes()
        made = Draft.unscoped.filter(proposal__token=token).count()
    require("every draft is created", [status for status in statuses if status != 201] + [made] * (made != drafts))
    require("MCP lists its tools", [] if tools else [tools])
    spread = f"median {percentile(times, 0.5):.0f} ms; the first, which loads the API, {times[0]:.0f} ms"
    report(f"Creating a draft, p95 of {drafts}", f"{percentile(times, 0.95):.0f} ms ({spread})")
    report("Idle, with the API and MCP loaded", f"{after:.0f} MB ({before:.0f} MB before)")
