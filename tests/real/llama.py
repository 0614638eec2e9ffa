"""llama.cpp's server on loopback. Its model is tiny, so it proves the protocol and nothing about quality."""

from contextlib import contextmanager

from tests.postgres import free_port
from tests.real.programs import running

CONTEXT_TOKENS = 768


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
