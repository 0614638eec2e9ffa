"""The address guard, against loopback servers of the tests' own and a stub resolver."""

import socket
import threading
import time
from contextlib import suppress
from ipaddress import ip_address

import pytest

from tenants.clients.web import addresses
from twitter.watchlist.watching import sources_of

NOT_PUBLIC = (
    *("127.0.0.1", "10.1.2.3", "169.254.0.9", "100.64.0.1", "192.0.0.8", "224.0.0.1", "0.0.0.0", "::", "::1"),
    *("fe80::1", "fc00::1", "ff02::1", "::ffff:100.64.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"),
)


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_what_is_not_public(address):
    assert not addresses.is_public(addresses.resolve(address)[0])


def test_what_is_public():
    assert all(addresses.is_public(addresses.resolve(each)[0]) for each in ("8.8.8.8", "::ffff:8.8.8.8", "2606:4700::"))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "inside.example"])
def test_a_private_host_gets_no_request(sb, cy, settings, monkeypatch, host):
    settings.ALLOW_PRIVATE_HOSTS = []
    resolve = addresses.resolve
    monkeypatch.setattr(addresses, "resolve", lambda name: resolve(name.replace("inside.example", "127.0.0.1")))

    reply = cy.say(f"/watch {sb.web.feed('/feed').url.replace('127.0.0.1', host)}")

    assert "not a public address" in reply.text and not sb.calls("web")


def test_every_hop_and_every_fetch_is_checked(sb, cy, settings, monkeypatch):
    settings.ALLOW_PRIVATE_HOSTS = ["opened.example"]
    monkeypatch.setattr(addresses, "resolve", lambda name: [ip_address("127.0.0.1")])
    feed = sb.web.feed("/feed")
    hop = sb.web.page("/hop", status=302, headers={"location": feed.url})

    assert "not a public address" in cy.say(f"/watch {hop.replace('127.0.0.1', 'opened.example')}").text
    cy.say(f"/watch {feed.url.replace('127.0.0.1', 'opened.example')}")
    settings.ALLOW_PRIVATE_HOSTS = []
    cy.cycle()

    assert [call.path for call in sb.calls("web")] == ["/hop", "/feed"]
    assert "not a public address" in sources_of(cy.id).get().last_error


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nx-slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_dripping_reply_is_cut_off(cy, settings, start):
    settings.HTTP_TIMEOUT_SECONDS = 0.5

    def drip(server):
        with server.accept()[0] as connection, suppress(OSError):
            connection.sendall(start)
            for _ in range(100):
                connection.sendall(b"a")
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drip, args=[server], daemon=True).start()
        assert "took too long" in cy.say(f"/watch http://127.0.0.1:{server.getsockname()[1]}/").text
