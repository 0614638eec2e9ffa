"""Two servers of the Mastodon API on loopback, and accounts on them. Mastodon itself has no package to install.

snac2 is a real server, which ignores paging and idempotency keys. mastodon-mock is a third party's imitation, which
honours both. snac2 federates, so name only its own users to it. On loopback, those cannot follow or boost each other.
"""

import json
import re
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.postgres import free_port
from tests.real.programs import client, running

OUT_OF_BAND = "urn:ietf:wg:oauth:2.0:oob"


@contextmanager
def start_snac(folder):
    with tempfile.TemporaryDirectory(prefix="contentbot-snac-") as scratch:
        server = Snac(folder / "usr/bin/snac", Path(scratch, "data"))
        server.run("init", answers=f"127.0.0.1\n{server.port}\n{server.host}\n\n\n")
        config = server.data / "server.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"protocol": "http"}))
        with running(server.program, "httpd", server.data, ready_at=f"{server.url}/api/v1/instance"):
            yield server


@contextmanager
def start_mock(folder):
    server = Mock()
    options = ("--in-memory", "--host", "127.0.0.1", "--port", server.port, "--domain", server.host)
    with running(folder / "venv/bin/mastodon_mock", "serve", *options, ready_at=f"{server.url}/api/v1/instance"):
        yield server


class Server:
    def __init__(self):
        self.port = free_port()
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        self._numbers = count(1)

    def add_account(self, name):
        """The name is numbered, because the server outlives a test."""
        username = f"{name}{next(self._numbers)}"
        return Account(self, username, self._sign_up(username))

    def request(self, method, path, **options):
        with client(self.url) as http:
            return http.request(method, path, **options)


class Mock(Server):
    honours_keys = can_delete = True

    def _sign_up(self, username):
        return self.request("POST", "/api/v1/_mock/dev_user", json={"username": username}).json()["access_token"]


class Snac(Server):
    honours_keys = can_delete = False

    def __init__(self, program, data):
        super().__init__()
        self.program, self.data = program, data

    def run(self, action, *args, answers=""):
        command = [self.program, action, self.data, *args]
        return subprocess.run(command, input=answers, capture_output=True, text=True, check=True).stdout

    def _sign_up(self, username):
        password = re.search(r"password is (\S+)", self.run("adduser", username))[1]
        wanted = {"client_name": "tests", "redirect_uris": OUT_OF_BAND, "scopes": "read write follow"}
        app = self.request("POST", "/api/v1/apps", json=wanted).json()
        login = {"login": username, "passwd": password, "redir": OUT_OF_BAND, "cid": app["client_id"], "state": ""}
        code = self.request("POST", "/oauth/x-snac-login", data=login).text
        grant = {"grant_type": "authorization_code", "code": code, "redirect_uri": OUT_OF_BAND}
        grant |= {"client_id": app["client_id"], "client_secret": app["client_secret"]}
        return self.request("POST", "/oauth/token", json=grant).json()["access_token"]


class Account:
    def __init__(self, server, username, token):
        self._server = server
        self.username, self.token = username, token
        self.handle = f"@{username}@{server.host}"
        self.id = self.request("GET", "/api/v1/accounts/verify_credentials").raise_for_status().json()["id"]

    def request(self, method, path, **options):
        return self._server.request(method, path, headers={"Authorization": f"Bearer {self.token}"}, **options)

    def post(self, text, *, under=None, visibility="public", **fields):
        """Returns the status."""
        fields |= {"status": text, "visibility": visibility} | ({"in_reply_to_id": under["id"]} if under else {})
        return self.request("POST", "/api/v1/statuses", json=fields).raise_for_status().json()

    def statuses(self):
        return self.request("GET", f"/api/v1/accounts/{self.id}/statuses?limit=40").raise_for_status().json()

    def source_of(self, status_id):
        return self.request("GET", f"/api/v1/statuses/{status_id}/source").raise_for_status().json()["text"]

    def follow(self, other):
        self.request("POST", f"/api/v1/accounts/{other.id}/follow").raise_for_status()

    def boost(self, status):
        self.request("POST", f"/api/v1/statuses/{status['id']}/reblog").raise_for_status()
