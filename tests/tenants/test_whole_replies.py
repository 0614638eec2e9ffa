"""One deadline and one cap cover a whole reply, in every client."""

import gzip
import io
import threading

import pytest

from contentbot.sandbox.server import Server
from contentbot.sandbox.wire import Response
from tenants.clients.errors import OutcomeUnknown, Refused, TryLater
from tenants.clients.llm.gemini import GeminiClient
from tenants.clients.meter import Meter
from tenants.clients.telegram import TelegramClient
from tenants.clients.web import http
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient
from tenants.clients.x.signin import SignIn

TIMEOUT = 0.3


@pytest.fixture
def serve():
    servers = []

    def serve(handler):
        servers.append(Server("test", handler))
        servers[-1].listen()
        return servers[-1].url

    yield serve
    for server in servers:
        server.close()


def download(url, *, timeout=20):
    file = io.BytesIO()
    GuardedClient(allowed=[], trusted=[url], timeout=timeout, deadline=Deadline(60)).download(
        url, file, max_bytes=2**20
    )
    return file.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("drip", ["header_seconds", "body_seconds"])
@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda url: http.send("X", "GET", url, timeout=TIMEOUT), TryLater),
        (lambda url: http.send("X", "POST", url, timeout=TIMEOUT, writes=True), OutcomeUnknown),
        (lambda url: download(url, timeout=TIMEOUT), TryLater),
        (lambda url: TelegramClient("1:a", base_url=url, timeout=TIMEOUT).call("sendMessage"), OutcomeUnknown),
        (lambda url: SignIn("key", "secret", url, TIMEOUT).begin(), TryLater),
    ],
)
def test_a_dripping_reply_is_given_up(serve, drip, call, error):
    with pytest.raises(error, match=r"did not answer|took too long"):
        call(serve(lambda _: Response(200, b"{}", **{drip: 3})))


def test_a_download_that_keeps_up_may_outlast_the_timeout(serve):
    url = serve(lambda _: Response(200, bytes(10**6), "video/mp4", body_seconds=1.2))
    assert len(download(url, timeout=1)) == 10**6


def test_size_is_capped_after_inflating(serve):
    bomb = gzip.compress(bytes(21 * 2**20), 1)
    url = serve(lambda _: Response(200, bomb, headers={"content-encoding": "gzip"}))
    with pytest.raises(TryLater, match="over 20 MB"):
        http.send("X", "GET", url, timeout=20)
    with pytest.raises(Refused, match="limit of 1 MB"):
        download(url)
    with pytest.raises(TryLater, match="over 20 MB"):
        SignIn("key", "secret", url, 20).begin()


def test_no_download_is_redirected_to_a_private_address(serve):
    reached = []
    inside = serve(lambda request: reached.append(request) or Response(200, b"private"))

    def redirect(request):
        if request.target.endswith("getFile"):
            return Response(200, b'{"ok": true, "result": {"file_path": "a"}}')
        return Response(302, b"", headers={"location": inside})

    url = serve(redirect)
    with pytest.raises(Refused, match="not a public address"):
        download(url)
    with pytest.raises(TryLater, match="error 302"):
        TelegramClient("1:a", base_url=url, timeout=20).download("id", io.BytesIO())
    assert reached == []


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (401, b"", Refused),
        (429, b"", TryLater),
        (503, b"", TryLater),
        (200, b"<p>", TryLater),
        (200, b"oauth_token=a", TryLater),
    ],
)
def test_signing_in_to_x_fails_in_the_usual_ways(serve, status, body, error):
    with pytest.raises(error):
        SignIn("key", "secret", serve(lambda _: Response(status, body)), 20).finish(("token", "secret"), "1234567")


def test_no_cookie_is_kept(serve):
    url = serve(
        lambda request: Response(200, request.headers.get("cookie", "").encode(), headers={"set-cookie": "a=b"})
    )
    assert [http.send("X", "GET", url, timeout=20).text for _ in range(2)] == ["", ""]


def test_a_connection_is_reused(serve):
    connections = set()

    def answer(_):
        connections.add(threading.current_thread())
        return Response(200, gzip.compress(b"[1]"), headers={"content-encoding": "gzip"})

    url = serve(answer)
    assert [http.send("X", "GET", url, timeout=20).json() for _ in range(3)] == [[1]] * 3
    assert len(connections) == 1


def test_the_operators_proxy_is_used(serve, monkeypatch):
    direct, proxied = (serve(lambda _: Response(200, b"direct")) for _ in range(2))
    monkeypatch.setenv("http_proxy", serve(lambda request: Response(200, request.target.encode())))
    monkeypatch.setenv("no_proxy", direct.removeprefix("http://"))
    assert http.send("Proxied", "GET", direct, timeout=20).text == "direct"
    assert http.send("Proxied", "GET", f"{proxied}/a", timeout=20).text == f"{proxied}/a"


@pytest.mark.parametrize(
    "body",
    [
        b'{"ok": true}',
        b'{"ok": true, "result": null}',
        b'{"ok": true, "result": {"message_id": "?"}}',
        b'{"ok": null, "result": null}',
    ],
)
def test_a_malformed_answer_from_telegram_is_an_unknown_outcome(serve, body):
    client = TelegramClient("1:a", base_url=serve(lambda _: Response(200, body)), timeout=20)
    with pytest.raises(OutcomeUnknown, match="could not be read"):
        client.call("sendMessage")


def test_a_dripping_reply_is_given_up_through_geminis_sdk(sb):
    sb.fail("gemini", "", "drip", seconds=3)
    key = sb.gemini.issue_key()
    gemini = GeminiClient(key, base_url=sb.gemini.url, timeout=TIMEOUT, deadline=Deadline(60), meter=Meter())
    with pytest.raises(TryLater, match="did not answer"):
        gemini.check("gemini-3.5-flash-lite")
