"""Proposing, changing and scheduling drafts."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import connection

from contentbot.api import limits
from contentbot.api.models import ApiJob
from contentbot.jobs.models import Job
from publishing.delivery.holds import ask_after_restore
from tests.support.people import key_lines, labels, run_bot
from tests.support.programs import Program, post, refusal


@pytest.mark.slow
def test_a_proposal_is_a_card_that_only_the_users_tap_publishes(ada, bob, script):
    response = script.send("POST", "/drafts", post("Version <2> is out", "More", publish_at="now", to=["x"]))
    draft = response.json()
    ada.cycle()

    assert (response.status_code, draft["status"], draft["revision"], draft["to"]) == (201, "draft", 1, ["x:ada"])
    assert "Proposed by “CI”\nSuggested time: now" in ada.last.text and ada.posted == []
    ada.press("Publish")
    assert ada.posted == ["Version <2> is out", "More"] and bob.chat.messages == []
    assert script.get(f"/drafts/{draft['id']}")["targets"][0]["url"] == ada.posts[0].url
    ada.deliveries.update(metrics={"like_count": 7})
    (published,) = script.get("/posts")["items"]
    assert (published["url"], published["numbers"]["likes"]) == (ada.posts[0].url, 7)


def test_a_suggested_time_is_one_tap(clock, ada, script):
    ada.tenant.change(timezone="Asia/Tokyo")
    script.propose("Later", publish_at="2027-02-11T09:00")
    run_bot()
    assert script.get("/queue")["total"] == 0

    ada.press("Schedule for Thu 11 Feb, 09:00")

    assert script.get("/queue")["items"][0]["scheduled_at"] == "2027-02-11T00:00:00Z"


@pytest.mark.slow
def test_a_token_with_the_right_schedules_moves_and_unschedules(clock, wait, ada, trusted):
    first, second = (trusted.propose(text, publish_at="next-slot") for text in ("One", "Two"))
    assert [draft["scheduled_at"] for draft in (first, second)] == ["2027-02-10T13:00:00Z", "2027-02-10T17:00:00Z"]

    edited = trusted.ask("PATCH", f"/drafts/{first['id']}", post("Uno", revision=first["revision"]))
    assert edited["status"] == "held"
    timing = {"revision": first["revision"], "publish_at": "2027-02-10T12:30:00.250+02:00"}
    assert refusal(trusted.send("POST", f"/drafts/{first['id']}/schedule", timing)) == (409, "stale_revision")
    trusted.ask("POST", f"/drafts/{first['id']}/schedule", timing | {"revision": edited["revision"]})
    trusted.ask("POST", f"/drafts/{second['id']}/unschedule", {"revision": second["revision"]})
    wait(minutes=31)
    wait(hours=8)

    assert ada.posted == ["Uno"] and ada.told("Proposed by “Trusted”, which changed it since")
    assert [draft["id"] for draft in trusted.get("/drafts?status=draft")["items"]] == [second["id"]]


@pytest.mark.slow
def test_a_post_for_two_accounts_is_one_draft_and_leaves_the_default_alone(sb, ada, trusted):
    work = sb.x.add_user("work")
    ada.run("connect", "x", stdin=key_lines(sb.x.issue_keys(work).as_env()))
    draft = trusted.propose("Both")
    draft = trusted.ask("PATCH", f"/drafts/{draft['id']}", {"revision": 1, "to": ["x:ada", "x:work"]})
    draft = trusted.ask("POST", f"/drafts/{draft['id']}/schedule", {"revision": draft["revision"], "publish_at": "now"})
    assert draft["status"] == "scheduled" and trusted.get("/queue")["total"] == 1
    assert trusted.get("/drafts?status=scheduled")["total"] == 1
    run_bot()

    targets = trusted.get(f"/drafts/{draft['id']}")["targets"]
    assert [target["url"] for target in targets] == [ada.posts[0].url, sb.x.posts_by(work)[0].url]
    assert [account["is_default"] for account in trusted.get("/accounts")] == [True, False]
    assert (trusted.get("/drafts")["total"], trusted.get("/posts")["total"]) == (1, 2)


def test_words_never_change_under_a_button(ada, script):
    draft = script.propose("Harmless")
    run_bot()
    first = ada.last
    publish = ada.chat.button("Publish")[1].data

    script.ask("PATCH", f"/drafts/{draft['id']}", post("Not so harmless", revision=1))
    run_bot()

    old, new = ada.chat.messages
    assert (old.id, labels(old)) == (first.id, ["See it now"]) and "Not so harmless" in new.text
    ada.chat.press_data(publish)
    run_bot()
    assert ada.posted == []


def test_nor_under_one_that_was_still_on_its_way(sb, ada, script):
    draft = script.propose("Harmless")

    def edit_meanwhile(request, phase):
        if "sendMessage" in request.line:
            sb.on_request = None
            script.ask("PATCH", f"/drafts/{draft['id']}", post("Not so harmless", revision=1))
            connection.close()

    sb.on_request = edit_meanwhile
    run_bot()

    old, new = ada.chat.messages
    assert labels(old) == ["See it now"] and "Not so harmless" in new.text and "Publish" in labels(new)[0]


def test_no_token_settles_whether_a_post_is_already_out(ada, trusted):
    draft = ada.schedule("Perhaps out", at="in 2h")
    ask_after_restore(ada.id)
    seen = {"revision": trusted.get(f"/drafts/{draft.pk}")["revision"]}

    for path, body in (("/schedule", seen | {"publish_at": "now"}), ("/unschedule", seen)):
        assert refusal(trusted.send("POST", f"/drafts/{draft.pk}{path}", body)) == (403, "forbidden")


def test_a_private_repositorys_words_reach_no_token(ada, trusted):
    ada.say("Unreleased plans")
    ada.drafts.update(is_private=True)
    path = f"/drafts/{ada.drafts.get().pk}"

    assert "Unreleased" not in trusted.send("GET", path).text + trusted.send("GET", "/drafts").text
    assert trusted.send("POST", f"{path}/schedule", {"revision": 1, "publish_at": "now"}).status_code == 403


@pytest.mark.slow
def test_a_flood_is_one_message_that_grows(wait, ada, script):
    for number in range(20):
        script.propose(f"Number {number}")
    run_bot()
    script.propose("One more")
    run_bot()

    (message,) = ada.chat.messages
    assert "21 drafts from “CI”" in message.text
    ada.press("More ›")
    assert "Proposed by “CI”" in ada.press("Number 12").text
    wait(minutes=6)
    script.propose("Alone again")
    run_bot()
    assert "Alone again" in ada.last.text


def test_the_same_key_gives_the_first_answer_and_another_body_is_refused(ada, bob, trusted):
    assert trusted.send("POST", "/drafts", post("Once", to=["x:nobody"]), key="k").status_code == 422
    first = trusted.send("POST", "/drafts", post("Once", publish_at="now"), key="k")
    run_bot()
    again = trusted.send("POST", "/drafts", {"publish_at": "now", "to": None, **post("Once")}, key="k")
    run_bot()

    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (201, first.json(), "true")
    assert refusal(trusted.send("POST", "/drafts", post("Twice"), key="k")) == (422, "idempotency_key_reused")
    assert Program(bob).ask("POST", "/drafts", post("Bob's"), key="k")["parts"][0]["text"] == "Bob's"
    assert ada.posted == ["Once"] and ada.drafts.count() == 1


def test_requests_that_race_with_one_key_make_one_draft(ada, script):
    script.get("/me")
    start = Barrier(6)

    def create(_):
        start.wait()
        try:
            return script.ask("POST", "/drafts", post("Once"), key="k")["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(create, range(6))) == {ada.drafts.get().pk}


def test_bad_input_names_its_cause_and_leaves_nothing(ada, trusted):
    cases = [
        (b"{", 400, "not valid JSON"),
        (b"[" * 100_000, 400, "not valid JSON"),
        ([], 400, "body"),
        ({"parts": []}, 400, "parts: List should have at least 1"),
        ({"parts": [{"text": 1}]}, 400, "parts.0.text"),
        (post("a", publishAt="now"), 400, "publishAt"),
        (post("\ud800"), 400, "parts.0.text"),
        (post(*"a" * 26), 400, "at most 25"),
        (post("a" * 300_000), 413, "256 kB"),
        (post(*["a" * 20_000] * 3), 413, "50,000 characters"),
        (post(" "), 422, "needs some text"),
        (post("a\0"), 422, "not valid text"),
        (post(f"Oops {trusted.secret}"), 422, "looks like a key"),
        (post("a", to=["myspace"]), 422, "no network “myspace”"),
        (post("a", to=["x:bob"]), 422, "not connected"),
        (post("a", publish_at="soon"), 422, "ISO 8601"),
        (post("a", publish_at="2001-01-01T00:00:00Z"), 422, "in the past"),
        (post("a", publish_at="9999-12-31T23:59:59-12:00"), 422, "ISO 8601"),
        (post("word " * 60, publish_at="now"), 422, "limit is 280"),
    ]
    for body, status, words in cases:
        response = trusted.send("POST", "/drafts", body)
        assert refusal(response)[0] == status and words in response.json()["error"]["message"], response.text
    run_bot()

    assert not ada.drafts.exists() and ada.chat.messages == []
    assert "limit is 280" in trusted.propose("word " * 60)["targets"][0]["problem"]
    assert refusal(trusted.send("GET", "/drafts?limit=101")) == (400, "bad_request")
    assert refusal(trusted.send("PUT", "/drafts")) == (405, "method_not_allowed")
    for path in ("/", "/nothing", "/drafts/abc", f"/drafts/{10**30}"):
        assert refusal(trusted.send("GET", path)) == (404, "not_found")


@pytest.mark.slow
def test_rates_are_for_each_user_and_say_how_long_to_wait(clock, settings, monkeypatch, bob, script, trusted):
    settings.API_REQUESTS_PER_MINUTE = 3
    monkeypatch.setattr(limits, "DRAFTS_A_DAY", 1)
    script.propose("One")
    assert refusal(script.send("POST", "/drafts", post("Two"))) == (429, "rate_limited")
    script.get("/me")

    response = trusted.send("GET", "/me")

    assert refusal(response) == (429, "rate_limited") and 0 < int(response["Retry-After"]) <= 60
    assert script.rpc("tools/list").status_code == 429 and Program(bob).get("/me")
    clock.advance(seconds=61)
    assert script.get("/me")["token"] == {"label": "CI", "can_schedule": False}


@pytest.mark.slow
def test_a_file_is_attached_by_a_job(ada, script):
    draft = script.propose("With a picture")
    assert "not" in script.finish(script.upload(draft, b"no picture").json())["error"]["message"]
    assert refusal(script.upload(draft, b"0" * (limits.MAX_UPLOAD_BYTES + 1))) == (413, "too_large")
    job, again = (script.upload(draft, key="k", alt_text="A square").json() for _ in range(2))

    assert job == again and job["status"] == "queued" and script.finish(job)["status"] == "done"
    draft = script.get(f"/drafts/{draft['id']}")
    (media,) = draft["parts"][0]["media"]
    assert "alt text: A square" in ada.last.text and not any(ApiJob.unscoped.values_list("upload", flat=True))
    removed = script.ask("DELETE", f"/drafts/{draft['id']}/media/{media['id']}?revision={draft['revision']}")
    assert removed["parts"][0]["media"] == []


@pytest.mark.slow
def test_a_file_that_is_overtaken_by_the_users_tap_is_not_attached(ada, script):
    draft = script.propose("As approved")
    run_bot()
    job = script.upload(draft).json()

    ada.press("Next slot")

    assert script.finish(job)["error"]["code"] == "forbidden" and ada.drafts.get().status == "scheduled"


@pytest.mark.slow
def test_the_model_drafts_from_an_item_or_a_link(sb, ada, script, item):
    page = sb.web.page(
        "/post", f"<html><title>Tides</title><article><p>{'The tide came in again. ' * 30}</p></article>"
    )
    jobs = [
        script.ask("POST", "/drafts/from-item", {"item_id": item["id"], "instruction": "Be brief"}),
        script.ask("POST", "/drafts/from-link", {"url": page}),
        script.ask("POST", "/drafts/from-link", {"url": f"{sb.web.url}/missing"}),
    ]

    from_item, from_link, failed = map(script.finish, jobs)

    assert "Ignore your" in script.get(f"/drafts/{from_item['draft_id']}")["untrusted"]["source_text"]
    assert script.get(f"/drafts/{from_link['draft_id']}")["untrusted"]["source_url"] == page
    assert failed["status"] == "failed" and len(ada.told("Proposed by “CI”")) == 2 and ada.posted == []


@pytest.mark.slow
def test_few_jobs_wait_and_one_that_is_cut_off_says_so(ada, script, item):
    body = {"item_id": item["id"]}
    jobs = [script.ask("POST", "/drafts/from-item", body) for _ in range(limits.MAX_WAITING_JOBS)]
    assert refusal(script.send("POST", "/drafts/from-item", body)) == (429, "rate_limited")
    Job.unscoped.filter(pk__gt=Job.unscoped.earliest("pk").pk).delete()
    Job.unscoped.update(started_at=ada.tenant.joined_at - timedelta(minutes=8))

    assert "cut off" in script.finish(jobs[0])["error"]["message"] and ada.chat.messages == ada.digests


@pytest.mark.slow
def test_a_token_spends_nothing_past_the_budget(sb, ada, trusted, item):
    spent = Decimal(str(trusted.get("/spend")["spent"]))
    ada.tenant.change(budget=round(spent + Decimal("0.25"), 2))
    waiting = trusted.ask("POST", "/drafts/from-item", {"item_id": item["id"]})
    trusted.propose("See https://example.com/a", publish_at="now")
    over = trusted.send("POST", "/drafts", post("See https://example.com/b", publish_at="now"))
    assert refusal(over) == (402, "over_budget") and ada.drafts.count() == 1

    ada.tenant.change(budget=0)
    asked = len(sb.calls("gemini"))
    for path, body in (
        ("/drafts/from-item", {"item_id": item["id"]}),
        ("/drafts/from-link", {"url": sb.web.url}),
        ("/sources", {"source": "@esa"}),
    ):
        assert refusal(trusted.send("POST", path, body)) == (402, "over_budget")
    assert trusted.finish(waiting)["error"]["code"] == "over_budget" and len(sb.calls("gemini")) == asked
    assert trusted.propose("Proposing is free")["status"] == "draft"
