"""llama.cpp's server on loopback. Its model is tiny, so it proves the protocol and nothing about quality."""

from contextlib import contextmanager

from tenants.clients.llm.openai import wire
from tenants.clients.web.guarded import GuardedClient
from tests.postgres import free_port
from tests.real.programs import running

CONTEXT_TOKENS = 768
# Left alone, this model rambles until the context is full. Favouring the token for `."` makes it end its text.
END_SOON = {"logit_bias": {"1270": 10}}


@contextmanager
def start(folder):
    """Yields the lines that `add_user` takes."""
    port, name, key = free_port(), "smol", "a-key-for-a-test"
    with running(
        *(folder / "env/bin/llama-server", "--model", folder / "model.gguf", "--alias", name, "--api-key", key),
        *("--host", "127.0.0.1", "--port", port, "--no-webui"),
        *("--ctx-size", CONTEXT_TOKENS, "--parallel", 1, "--threads", 1, "--temp", 0),
        ready_at=f"http://127.0.0.1:{port}/health",
    ):
        yield {"MODEL_URL": f"http://127.0.0.1:{port}/v1", "MODEL_NAME": name, "MODEL_KEY": key}


def watch_writing(monkeypatch):
    """Keeps answers short. Returns a list of what is read out of each: the object asked for, or None."""
    answers, parse, send = [], wire.parse_answer, GuardedClient.send

    def send_for_less(client, method, url, **options):
        body = options.get("json") or {}
        shape = str(body.get("response_format", ""))
        if shape and "verdicts" not in shape:
            body |= END_SOON
        elif shape and "maxItems" not in shape:
            # A new user's first scores never end, and are asked for again with bounds. The scoring test sits that out.
            body["max_tokens"] = 8
        return send(client, method, url, **options)

    def parse_and_note(*args):
        answers.append(parse(*args))
        return answers[-1]

    monkeypatch.setattr(GuardedClient, "send", send_for_less)
    monkeypatch.setattr(wire, "parse_answer", parse_and_note)
    return answers
