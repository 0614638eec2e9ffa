"""The official Bluesky servers on loopback, and accounts on them."""

from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from tests.postgres import Postgres, free_port
from tests.real.programs import client, running
from tests.support.media_samples import png

PASSWORD = "a-password-for-a-test"


@contextmanager
def start(folder):
    programs, redis_port = folder / "env/bin", free_port()
    ports = {name: free_port() for name in ("PLC", "PDS", "APPVIEW", "SETTLED")}
    network = Network(*(f"http://127.0.0.1:{port}" for port in ports.values()))
    script = Path(__file__).with_suffix(".mjs").read_text()
    with (
        Postgres() as postgres,
        running(programs / "redis-server", "--bind", "127.0.0.1", "--port", redis_port, "--save", ""),
        # Given as text, so that its imports are looked for in the folder.
        running(
            *(programs / "node", "--input-type=module", "--eval", script),
            ready_at=network.settled_url,
            cwd=folder,
            DB_POSTGRES_URL=postgres.url,
            REDIS_HOST=f"127.0.0.1:{redis_port}",
            **{f"{name}_PORT": str(port) for name, port in ports.items()},
        ),
    ):
        yield network


class Network:
    def __init__(self, plc_url, pds_url, appview_url, settled_url):
        self.plc_url, self.pds_url, self.appview_url, self.settled_url = plc_url, pds_url, appview_url, settled_url
        self._numbers = count(1)

    def add_account(self, name):
        """The handle is numbered, because the servers outlive a test."""
        return Account(self, f"{name}{next(self._numbers)}.test")

    def settle(self):
        """Waits until the AppView shows all that has been written."""
        with client(self.settled_url) as http:
            http.get("").raise_for_status()


class Account:
    def __init__(self, network, handle):
        self._network, self._headers = network, {}
        self.handle = handle
        login = {"handle": handle, "email": f"someone@{handle}", "password": PASSWORD}
        session = self.call("com.atproto.server.createAccount", json=login)
        self.did, self._headers = session["did"], {"Authorization": f"Bearer {session['accessJwt']}"}

    def call(self, method, headers=None, **content):
        """Calls a procedure on the PDS, logged in."""
        with client(self._network.pds_url) as http:
            reply = http.post(f"/xrpc/{method}", headers=self._headers | (headers or {}), **content)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def read(self, method, **query):
        with client(self._network.pds_url) as http:
            return http.get(f"/xrpc/{method}", headers=self._headers, params=query).raise_for_status().json()

    def post(self, text, *, under=(), quoting=None, alt=None, label=None, **fields):
        """Returns a reference to the post. `under` is the chain that it answers, from the root down."""
        record = {"text": text, **_self_labels(label), **fields}
        if under:
            record["reply"] = {"root": under[0], "parent": under[-1]}
        if quoting:
            record["embed"] = {"$type": "app.bsky.embed.record", "record": quoting}
        if alt is not None:
            blob = self.call("com.atproto.repo.uploadBlob", {"Content-Type": "image/png"}, content=png())["blob"]
            record["embed"] = {"$type": "app.bsky.embed.images", "images": [{"image": blob, "alt": alt}]}
        return self._write("app.bsky.feed.post", record)

    def issue_app_password(self):
        return self.call("com.atproto.server.createAppPassword", json={"name": "contentbot"})["password"]

    def verify_email(self):
        with client(self._network.settled_url) as http:
            token = http.get("", params={"verify": self.did}).raise_for_status().text
        self.call("com.atproto.server.confirmEmail", json={"email": f"someone@{self.handle}", "token": token})

    def revoke_app_password(self):
        self.call("com.atproto.server.revokeAppPassword", json={"name": "contentbot"})

    def records(self, collection="app.bsky.feed.post"):
        """What the PDS itself holds, oldest first."""
        with client(self._network.pds_url) as http:
            reply = http.get("/xrpc/com.atproto.repo.listRecords", params={"repo": self.did, "collection": collection})
        return reply.raise_for_status().json()["records"][::-1]

    def delete(self, uri):
        collection, rkey = uri.split("/")[-2:]
        self.call("com.atproto.repo.deleteRecord", json={"repo": self.did, "collection": collection, "rkey": rkey})

    def forbid_quotes(self, post):
        gate = {"post": post["uri"], "embeddingRules": [{"$type": "app.bsky.feed.postgate#disableRule"}]}
        self._write("app.bsky.feed.postgate", gate, rkey=post["uri"].rpartition("/")[2])

    def repost(self, post):
        self._write("app.bsky.feed.repost", {"subject": post})

    def follow(self, other):
        self._write("app.bsky.graph.follow", {"subject": other.did})

    def add_list(self, name, *members):
        """Returns the link to it."""
        uri = self._write("app.bsky.graph.list", {"name": name, "purpose": "app.bsky.graph.defs#curatelist"})["uri"]
        for member in members:
            self._write("app.bsky.graph.listitem", {"list": uri, "subject": member.did})
        return f"https://bsky.app/profile/{self.handle}/lists/{uri.rpartition('/')[2]}"

    def add_feed(self, name):
        """Returns the link to it, and a function that sets the posts that its server picks."""
        uri = f"at://{self.did}/app.bsky.feed.generator/picks"

        def pick(*posts):
            with client(self._network.settled_url) as http:
                query = {"feed": uri, "post": [post["uri"] for post in posts]}
                return http.get("", params=query).raise_for_status().text

        self._write("app.bsky.feed.generator", {"displayName": name, "did": pick()}, rkey="picks")
        return f"https://bsky.app/profile/{self.handle}/feed/picks", pick

    def hide_from_logged_out_readers(self):
        self._write("app.bsky.actor.profile", _self_labels("!no-unauthenticated"), rkey="self")

    def _write(self, collection, fields, **options):
        record = {"$type": collection, "createdAt": _now(), **fields}
        body = {"repo": self.did, "collection": collection, "record": record, **options}
        written = self.call("com.atproto.repo.createRecord", json=body)
        return {"uri": written["uri"], "cid": written["cid"]}


def _now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _self_labels(label):
    return {"labels": {"$type": "com.atproto.label.defs#selfLabels", "values": [{"val": label}]}} if label else {}
