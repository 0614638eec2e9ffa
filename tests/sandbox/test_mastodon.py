"""The Mastodon stand-in refuses what Mastodon's documents say that it refuses."""

import httpx
import pytest

from contentbot.sandbox import Sandbox
from tests.support.clock import travelling
from tests.support.media_samples import gif


@pytest.fixture
def server(running_sandbox: Sandbox):
    running_sandbox.reset()
    return running_sandbox.mastodon


@pytest.fixture
def api(server):
    token = server.issue_token(server.add_user("ada"))
    with httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client:
        yield client


def post(api, key="", **fields):
    return api.post("/api/v1/statuses", json={"status": "Hello", **fields}, headers={"Idempotency-Key": key})


def test_a_key_holds_for_an_hour_whatever_the_body(server, api):
    with travelling() as clock:
        first = post(api, "key").json()["id"]
        assert post(api, "key", status="Other words").json()["id"] == first
        server.repeat_gives_500 = True
        assert post(api, "key").status_code == 500
        api.delete(f"/api/v1/statuses/{first}")
        assert post(api, "key").status_code == 404

        clock.advance(minutes=61)

        assert post(api, "key").json()["id"] != first


def test_an_upload_is_attached_only_when_ready_and_only_once(api):
    upload = api.post("/api/v2/media", files={"file": ("a.gif", gif())})
    ids = [upload.json()["id"]]

    assert (upload.status_code, post(api, media_ids=ids).status_code) == (202, 422)
    assert [api.get(f"/api/v1/media/{ids[0]}").status_code for _ in range(2)] == [206, 200]
    assert [post(api, media_ids=ids).status_code for _ in range(2)] == [200, 422]


def test_the_warning_counts_and_a_bare_name_notifies(server, api):
    stranger = server.add_user("nasa")

    assert post(api, status="x" * 499, spoiler_text="CW").status_code == 422
    assert post(api, status="Hello @nasa").json()["mentions"][0]["id"] == str(stranger.id)
