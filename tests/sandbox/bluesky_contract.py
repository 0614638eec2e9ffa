"""What a PDS does. The sandbox's and Bluesky's own each run these, with a `new_account` fixture of their own."""

import base64
import json
from datetime import UTC, datetime, timedelta
from itertools import count

import httpx
import pytest

from tenants.clients.bluesky.records import GATE, POST, cid_of, new_key, uri_of
from tests.support.media_samples import png

FAMILY = "👨‍👩‍👧‍👦"
_ticks = count()


class Account:
    def __init__(self, url, handle, password, app_password, revoke, settle=lambda: None):
        self.url, self.handle, self.password, self.app_password = url, handle, password, app_password
        self.revoke, self.settle = revoke, settle
        self.session = self.log_in(app_password).json()
        self.did = self.session["did"]

    def request(self, verb, method, token="", headers=None, **content):
        token = self.session["accessJwt"] if token == "" else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        # No certificates are loaded, which would take longer than the call.
        with httpx.Client(trust_env=False, verify=False, timeout=60) as http:
            return http.request(verb, f"{self.url}/xrpc/{method}", headers=headers, **content)

    def log_in(self, password):
        login = {"identifier": self.handle, "password": password}
        return self.request("POST", "com.atproto.server.createSession", None, json=login)

    def refresh(self, token=None):
        return self.request("POST", "com.atproto.server.refreshSession", token or self.session["refreshJwt"])

    def write(self, method, token="", **body):
        body = {"repo": self.did, **({} if method == "applyWrites" else {"collection": POST}), **body}
        return self.request("POST", f"com.atproto.repo.{method}", token, json=body)

    def create_all(self, *records, **options):
        kind = "com.atproto.repo.applyWrites#create"
        writes = [{"$type": kind, "collection": each["$type"], "rkey": rkey, "value": each} for rkey, each in records]
        return self.write("applyWrites", writes=writes, **options)

    def upload(self, data, mime="image/png"):
        reply = self.request("POST", "com.atproto.repo.uploadBlob", headers={"Content-Type": mime}, content=data)
        return reply.json()["blob"]

    def read(self, method, **query):
        query = {"repo": self.did, "collection": POST, **query}
        return self.request("GET", f"com.atproto.repo.{method}", None, params=query)

    @property
    def texts(self):
        return [each["value"]["text"] for each in reversed(self.read("listRecords").json()["records"])]


def key():
    return new_key(datetime.now(UTC) + timedelta(milliseconds=next(_ticks)))


def post(text="Hello", **fields):
    return {"$type": POST, "text": text, "createdAt": "2026-12-01T10:00:00.000Z", **fields}


def gate(uri, **fields):
    return {"$type": GATE, "post": uri, "createdAt": "2026-12-01T10:00:00.000Z", **fields}


def pictures(*blobs):
    return {"$type": "app.bsky.embed.images", "images": [{"image": blob, "alt": ""} for blob in blobs]}


def failure(reply):
    return reply.status_code, reply.json().get("error")


class PdsContract:
    @pytest.fixture
    def me(self, new_account):
        return new_account()

    def test_the_scope_tells_an_app_password_from_the_main_one(self, me):
        def scope(password):
            claims = me.log_in(password).json()["accessJwt"].split(".")[1]
            return json.loads(base64.urlsafe_b64decode(claims + "=="))["scope"]

        assert (scope(me.app_password), scope(me.password)) == ("com.atproto.appPass", "com.atproto.access")
        assert failure(me.log_in("aaaa-bbbb-cccc-dddd")) == (401, "AuthenticationRequired")

    def test_a_refresh_can_be_repeated_until_the_app_password_is_revoked(self, me):
        first, second = me.refresh().json(), me.refresh().json()
        assert me.refresh(first["refreshJwt"]).is_success and me.refresh(second["refreshJwt"]).is_success
        assert failure(me.refresh(me.session["accessJwt"])) == (400, "InvalidToken")
        me.revoke()
        assert failure(me.refresh()) == (400, "ExpiredToken")
        assert failure(me.log_in(me.app_password)) == (401, "AuthenticationRequired")
        assert me.write("createRecord", record=post()).is_success

    def test_a_write_needs_the_owners_token(self, me, new_account):
        assert failure(me.write("createRecord", None, record=post())) == (401, "AuthMissing")
        assert failure(me.write("createRecord", "a.b.c", record=post())) == (400, "InvalidToken")
        theirs = new_account().session["accessJwt"]
        assert failure(me.write("createRecord", theirs, record=post())) == (401, "AuthenticationRequired")
        assert me.texts == []

    def test_text_is_limited_in_graphemes_and_in_bytes(self, me):
        for text in ("", "語" * 300, FAMILY * 120):
            assert me.write("createRecord", record=post(text)).is_success
        for text, why in (("a" * 301, "grapheme too big"), (FAMILY * 121, "string too big")):
            reply = me.write("createRecord", record=post(text))
            assert failure(reply) == (400, "InvalidRequest") and why in reply.json()["message"]
        assert failure(me.write("createRecord", record=post(), rkey="draft-17")) == (400, "InvalidRequest")
        assert failure(me.write("createRecord", record=post(createdAt="today"))) == (400, "InvalidRequest")

    def test_pictures_are_checked_when_they_are_posted(self, me):
        blob, heavy = me.upload(png(), "image/jpeg"), me.upload(png() + bytes(2_000_000))
        assert blob["mimeType"] == "image/png"
        record = post("Café", embed=pictures(blob))
        assert me.write("createRecord", record=record).json()["cid"] == cid_of(record)
        unknown = blob | {"ref": {"$link": "bafkreibme22gw2h7y2h7tg2fhqotaqjucnbc24deqo72b6mkl2egezxhvy"}}
        assert failure(me.write("createRecord", record=post(embed=pictures(unknown)))) == (400, "BlobNotFound")
        for embed, why in ((pictures(heavy), "blob too big"), (pictures(*[blob] * 5), "array too big")):
            assert why in me.write("createRecord", record=post(embed=embed)).json()["message"]
        no_alt = pictures() | {"images": [{"image": blob}]}
        assert failure(me.write("createRecord", record=post(embed=no_alt))) == (400, "InvalidRequest")

    def test_a_repeat_is_a_500_except_through_put_record(self, me):
        rkey = key()
        first = me.write("createRecord", record=post(), rkey=rkey).json()
        assert failure(me.write("createRecord", record=post(), rkey=rkey)) == (500, "InternalServerError")
        again = me.write("putRecord", record=post(), rkey=rkey, swapRecord=None).json()
        assert again["cid"] == first["cid"] and "commit" not in again
        assert failure(me.write("putRecord", record=post("Other"), rkey=rkey, swapRecord=None)) == (400, "InvalidSwap")
        assert me.texts == ["Hello"]

    def test_a_thread_is_written_whole_or_not_at_all(self, me):
        one, two = (key(), post("One")), (key(), post("Two"))
        assert me.create_all(one, (key(), post("a" * 301))).status_code == 400 and me.texts == []
        results = me.create_all(one, two).json()["results"]
        assert [(r["uri"], r["cid"]) for r in results] == [(uri_of(me.did, k), cid_of(v)) for k, v in (one, two)]
        assert me.create_all((key(), post("Three")), two).status_code == 500
        assert me.texts == ["One", "Two"]
        assert me.read("getRecord", rkey=one[0]).json()["value"] == one[1]

    def test_a_deleted_key_can_be_written_again_unless_the_commit_is_named(self, me):
        rkey = key()
        before = me.request("GET", "com.atproto.sync.getLatestCommit", None, params={"did": me.did}).json()["cid"]
        assert me.create_all((rkey, post()), swapCommit=before).is_success
        assert "commit" in me.write("deleteRecord", rkey=rkey).json()
        assert me.write("deleteRecord", rkey=rkey).json() == {}
        assert failure(me.read("getRecord", rkey=rkey)) == (400, "RecordNotFound")
        assert failure(me.create_all((rkey, post()), swapCommit=before)) == (400, "InvalidSwap")
        assert me.create_all((rkey, post())).is_success

    def test_a_gate_outlives_its_post_and_stops_the_same_write(self, me):
        rkey = key()
        writes = (rkey, post()), (rkey, gate(uri_of(me.did, rkey)))
        assert me.create_all(*writes).is_success
        me.write("deleteRecord", rkey=rkey)
        assert me.read("getRecord", collection=GATE, rkey=rkey).is_success
        assert me.create_all(*writes).status_code == 500 and me.texts == []

    def test_only_a_gate_with_a_rule_forbids_quotes_and_only_the_viewer_is_told(self, me, new_account):
        other, uris = new_account(), []
        for rules in ({}, {"embeddingRules": [{"$type": f"{GATE}#disableRule"}]}):
            uris.append(uri_of(me.did, rkey := key()))
            me.create_all((rkey, post()), (rkey, gate(uris[-1], **rules)))
        me.settle()
        views = other.request("GET", "app.bsky.feed.getPosts", params={"uris": uris}).json()["posts"]
        assert [view["viewer"]["embeddingDisabled"] for view in views] == [False, True]
        quote = {"$type": "app.bsky.embed.record", "record": {"uri": uris[1], "cid": views[1]["cid"]}}
        assert other.write("createRecord", record=post(embed=quote)).is_success
