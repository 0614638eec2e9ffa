import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest


@pytest.mark.parametrize(
    ("kind", "status", "applied"),
    [
        ("error", 503, False),
        ("error_after", 503, True),
        ("rate_limit", 429, False),
        ("drop", None, False),
        ("lose_reply", None, True),
        ("hang", None, False),
        ("slow", 201, True),
        ("slow_reply", 201, True),
        ("garbage", 200, False),
        ("garbage_after", 200, True),
        ("drip", 201, True),
        ("drip_headers", 201, True),
        ("nulls", 201, True),
        ("malformed", 201, True),
        ((418, {"title": "Teapot"}), 418, False),
    ],
)
def test_each_fault_applies_the_request_or_not(sb, ada, kind, status, applied):
    sb.fail("x", "POST /2/tweets$", kind, seconds=0.05)
    try:
        answered = ada.tweet("one").status_code
    except httpx.TransportError:
        answered = None
    assert (answered, bool(sb.x.posts_by(ada.user)), sb.requests[0].fault) == (status, applied, kind)
    assert ada.tweet("two").status_code == 201


def test_a_malformed_reply_is_still_json(sb, bot):
    sound = bot("getMe")
    sb.fail("telegram", "/getMe", "nulls")
    sb.fail("telegram", "/getMe", "malformed", times=10)
    assert bot("getMe") == {"ok": None, "result": None}
    assert all(reply != sound and reply.keys() == sound.keys() for reply in (bot("getMe") for _ in range(10)))


def test_a_fault_is_aimed_by_caller_and_position(sb, bot):
    sb.fail("telegram", "/sendMessage", "error", times=None, skip=1, caller=1)
    sent = [bot("sendMessage", chat_id=sb.telegram.chat(n).id, text="hi")["ok"] for n in (2, 1, 1, 2, 1)]
    assert sent == [True, True, False, True, False]
    sb.heal()
    assert bot("sendMessage", chat_id=1, text="hi")["ok"]


def test_chaos_repeats_for_a_seed(sb, bot):
    def run():
        sb.chaos(0.5, seed=7, kinds=["error"])
        return [bot("getMe")["ok"] for _ in range(20)]

    first = run()
    assert first == run()
    assert set(first) == {True, False}


def test_the_hook_runs_on_either_side_of_the_effect(sb, ada):
    seen = []
    sb.on_request = lambda request, phase: seen.append((phase, len(sb.x.posts_by(ada.user))))
    ada.tweet("one")
    assert seen == [("before", 0), ("after", 1)]


def test_offline_refuses_even_a_client_that_was_connected(sb, ada):
    ada.get("/2/users/me")
    with sb.offline("x"), pytest.raises(httpx.ConnectError):
        ada.get("/2/users/me")
    assert ada.get("/2/users/me").status_code == 200


def test_reset_releases_a_waiting_request_without_applying_it(sb, bot):
    environment = sb.environment()
    sb.fail("telegram", "/sendMessage", "slow", seconds=60)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(bot, "sendMessage", chat_id=1, text="hi")
        while not (sb.requests and sb.requests[0].fault):
            time.sleep(0.005)
        sb.reset()
        chat = sb.telegram.chat(1)
        assert isinstance(waiting.exception(timeout=2), httpx.RemoteProtocolError)
    assert (chat.messages, sb.requests, sb.environment()) == ([], [], environment)
