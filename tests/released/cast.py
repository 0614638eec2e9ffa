"""Who exists outside the database, with the same ids, keys and addresses whenever a release is recorded or opened."""

import socket
from datetime import UTC, datetime
from unittest import mock
from urllib.parse import urlsplit

from contentbot.sandbox.x.models import App, Keys
from tests.support.people import Person

MADE_AT = datetime(2027, 2, 10, 12, tzinfo=UTC)
UNANSWERED = "Its answer was lost"
APP_PASSWORD = "adaa-adaa-adaa-adaa"
MASTODON_TOKEN = "ada" * 14 + "a"
PORTS = {"web": 11, "bluesky": 12, "mastodon": 13, "webhook": 14}


class Cast:
    """Ada has an account on each network, Bob only on X, and both watch NASA."""

    def __init__(self, sb):
        self.ada, self.bob, self.nasa = _person(sb, 1001, "ada"), _person(sb, 2002, "bob"), sb.x.add_user("nasa")
        self.on = {"x": self.ada.x, "bluesky": sb.bluesky.add_user("ada.test"), "mastodon": sb.mastodon.add_user("ada")}
        self.on["bluesky"].app_passwords.append(APP_PASSWORD)
        sb.mastodon.tokens[MASTODON_TOKEN] = sb.mastodon.tokens[sb.mastodon.issue_token(self.on["mastodon"])]
        self.strangers = {"bluesky": sb.bluesky.add_user("bea.test"), "mastodon": sb.mastodon.add_user("mo")}
        self.blog = sb.web.feed("/blog.xml", "Rocket blog")
        self.private_feed = sb.web.feed("/private/k3yK3yK3yK3yK3yK3yK3y/feed.xml", "Members' letter", "atom")

    def posts(self, network):
        return getattr(self.ada.sb, network).posts_by(self.on[network])

    def posted(self):
        return {network: [post.text for post in self.posts(network)] for network in self.on}


def fix_addresses(sb, receiver, settings, monkeypatch):
    """Stored rows name their servers, whose real ports differ in every run. These stay the same, and lead there."""
    real_ports, resolve = {}, socket.getaddrinfo
    for name, port in PORTS.items():
        server = receiver if name == "webhook" else getattr(sb, name)
        real_ports[port] = urlsplit(server.url).port
        monkeypatch.setattr(server, "url", server.url.replace(f":{real_ports[port]}", f":{port}"))
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, port, *args, **more: resolve(host, real_ports.get(port, port), *args, **more),
    )
    for name, value in sb.settings().items():
        setattr(settings, name, value)
    settings.GITHUB_URL = sb.github.url


def _person(sb, chat_id, handle):
    def token(length):
        return (handle * length)[:length]

    with (
        mock.patch("contentbot.sandbox.gemini.service.random_token", token),
        mock.patch("contentbot.sandbox.heygen.random_token", token),
    ):
        person = Person(sb, chat_id, handle)
    keys = Keys(App(person.x, token(25), token(50)), person.x, f"{person.x.id}-{token(30)}", token(45))
    person.x_keys = sb.x.tokens[keys.access_token] = keys
    sb.x.apps[keys.api_key] = keys.app
    return person
