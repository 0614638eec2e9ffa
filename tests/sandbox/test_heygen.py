import time

import time_machine

BODY = {"type": "avatar", "avatar_id": "look_nora", "script": "Hello"}


def test_a_repeated_create_is_charged_once(sb, http):
    headers = {"X-Api-Key": sb.heygen.issue_key(), "Idempotency-Key": "one"}
    url = f"{sb.heygen.url}/v3/videos"
    assert http.post(url, headers=headers, json=BODY | {"extra": 1}).status_code == 400
    assert http.post(url, headers=headers, json=BODY | {"avatar_id": "look_garden"}).status_code == 400
    first, second = (http.post(url, headers=headers, json=BODY).json() for _ in range(2))
    assert first == second
    assert [render.voice for render in sb.heygen.renders] == ["voice_nora"]
    assert http.get(url, headers={"X-Api-Key": sb.heygen.issue_key()}).json()["data"] == []


def test_a_download_needs_a_fresh_link_and_no_key(sb, http):
    headers = {"X-Api-Key": sb.heygen.issue_key()}
    http.post(f"{sb.heygen.url}/v3/videos", headers=headers, json=BODY)
    [render] = sb.heygen.renders
    sb.heygen.finish(render, b"video")
    link = http.get(f"{sb.heygen.url}/v3/videos/{render.id}", headers=headers).json()["data"]["video_url"]
    assert http.get(link).content == b"video"
    assert http.get(link, headers=headers).status_code == 400
    with time_machine.travel(time.time() + sb.heygen.url_ttl + 1):
        assert http.get(link).status_code == 403
