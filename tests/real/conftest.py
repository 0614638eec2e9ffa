"""Other people's servers. Each starts when a test first asks for it, and lasts for the run."""

import pytest

from tenants.clients.llm.openai import wire
from tests.real import bluesky, llama, mastodon
from tests.real.programs import installed
from tests.real.readers import Reader
from tests.support.clock import travelling


def _folder(name):
    return installed(name) or pytest.skip(f"run `tests/real/install {name}`")


@pytest.fixture(scope="session")
def running_bluesky():
    with bluesky.start(_folder("bluesky")) as network:
        yield network


@pytest.fixture
def bsky(running_bluesky, sb, settings):
    """With the product pointed at it, in place of the sandbox's stand-in."""
    settings.BLUESKY_API_URL, settings.PLC_API_URL = running_bluesky.appview_url, running_bluesky.plc_url
    return running_bluesky


@pytest.fixture(scope="session")
def snac():
    with mastodon.start_snac(_folder("snac")) as server:
        yield server


@pytest.fixture(scope="session")
def mastodon_mock():
    with mastodon.start_mock(_folder("mastodon_mock")) as server:
        yield server


@pytest.fixture(params=["snac", "mastodon_mock"])
def fedi(request):
    """Each of the two Mastodon API servers in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def running_llama():
    with llama.start(_folder("llama")) as keys:
        yield keys


@pytest.fixture
def llama_keys(running_llama, settings):
    settings.CYCLE_SECONDS = 1800  # for a busy machine
    return running_llama


@pytest.fixture
def model_answers(monkeypatch):
    """What was read out of each whole answer of a model's: the object asked for, or None."""
    answers, parse = [], wire.parse_answer

    def parse_and_note(*args):
        answers.append(parse(*args))
        return answers[-1]

    monkeypatch.setattr(wire, "parse_answer", parse_and_note)
    return answers


@pytest.fixture
def clock():
    """It starts at the real time, which the servers go by."""
    with travelling() as clock:
        yield clock


@pytest.fixture
def ada(sb, clock):
    """She has no X keys, and the sandbox's Gemini, which shows what a model was told."""
    return Reader.joined(sb, clock, 1001, "ada", GEMINI_API_KEY=sb.gemini.issue_key())


@pytest.fixture
def bob(sb, clock):
    """He has no keys at all."""
    return Reader.joined(sb, clock, 2002, "bob")
