import time
from decimal import Decimal
from urllib.parse import parse_qsl

import pytest
import time_machine
from oauthlib.oauth1 import Client

from contentbot.sandbox import picture
from contentbot.sandbox.x.text import weighted_length
from tests.media.costly_files import blank_gif
from tests.support import media_samples, specs


def test_only_a_fresh_and_correct_signature_passes(sb, http, ada):
    request = ada.sign("GET", "/2/tweets/search/recent", {"query": 'from:ada "é & +~*"'})
    assert http.send(request).headers["x-access-level"] == "read-write"
    assert http.send(request).status_code == 401

    tampered = ada.sign("GET", "/2/users/by", {"usernames": "ada"})
    tampered.url = tampered.url.copy_set_param("usernames", "bob")
    assert http.send(tampered).status_code == 401
    assert [call.status for call in sb.requests] == [200, 401, 401]
    assert {call.caller for call in sb.requests} == {ada.user.id}


@pytest.mark.parametrize(
    ("state", "status"),
    [("revoked", 401), ("no_credits", 402), ("spend_capped", 403), ("read_only", 403), ("usage_capped", 429)],
)
def test_keys_in_trouble_cannot_post(sb, ada, state, status):
    setattr(ada.keys, state, True)
    assert ada.tweet("hello").status_code == status
    assert not sb.x.posts_by(ada.user)


def test_paging_returns_each_post_after_the_cursor_once(sb, ada):
    bob = sb.x.add_user("bob")
    cursor, *posts = [sb.x.post(bob, f"post {n}") for n in range(9)]
    sb.x.max_page = 3
    params, seen = {"since_id": cursor.id, "max_results": 100}, []
    while True:
        page = ada.timeline(bob, params)
        seen += [int(post["id"]) for post in page["data"]]
        if "next_token" not in page["meta"]:
            break
        params["pagination_token"] = page["meta"]["next_token"]
    assert seen == [post.id for post in reversed(posts)]
    assert ada.timeline(bob, {"since_id": posts[-1].id}) == {"meta": {"result_count": 0}}


@pytest.mark.parametrize(
    "params", [{"max_results": 4}, {"count": 5}, {"since_id": "x"}, {"tweet.fields": "nope"}, {"start_time": "today"}]
)
def test_bad_parameters_are_refused_here_and_by_the_specification(sb, ada, params):
    assert ada.timeline(ada.user, params)["title"] == "Invalid Request"
    with pytest.raises(AssertionError):
        specs.check_request(sb.requests[-1])


def test_exclude_and_search_find_a_thread(sb, ada):
    bob = sb.x.add_user("bob")
    root = sb.x.post(bob, "one")
    part = sb.x.post(bob, "two", reply_to=root)
    sb.x.post(ada.user, "nice", reply_to=root)
    other = sb.x.post(ada.user, "other")
    sb.x.post(bob, "reply", reply_to=other)
    sb.x.repost(bob, other)

    def texts(answer):
        return [post["text"] for post in answer["data"]]

    assert texts(ada.timeline(bob, {"exclude": "replies,retweets"})) == ["two", "one"]
    for query in (f"conversation_id:{root.id} from:bob", "from:bob -is:retweet (-is:reply OR to:bob)"):
        assert texts(ada.get("/2/tweets/search/recent", {"query": query}).json()) == ["two", "one"]
    sb.x.exclude_keeps_self_replies = False
    assert texts(ada.timeline(bob, {"exclude": "replies,retweets"})) == ["one"]
    with time_machine.travel(time.time() + 8 * 86400):
        assert ada.get("/2/tweets/search/recent", {"query": "from:bob", "since_id": part.id}).status_code == 400


def test_text_comes_back_as_x_shows_it(sb, http, ada):
    first = sb.x.post(ada.user, "typo", photo=True)
    post = sb.x.edit(first, "cafe\u0301 & <b> example.com " + "word " * 80)
    params = {"tweet.fields": "entities,note_tweet", "expansions": "attachments.media_keys", "media.fields": "url"}
    answer = ada.timeline(ada.user, params)
    [shown] = answer["data"]
    assert shown["text"].startswith("café &amp; &lt;b&gt; https://t.co/")
    assert (shown["text"].count("word"), shown["note_tweet"]["text"].count("word")) == (48, 80)
    assert shown["entities"]["urls"][0]["expanded_url"] == "http://example.com"
    assert shown["edit_history_tweet_ids"] == [str(first.id), str(post.id)]
    assert "created_at" not in shown
    assert http.get(answer["includes"]["media"][0]["url"]).content == post.media[0].data
    specs.check_request(sb.calls("x", "/tweets")[0])
    assert "note_post" in ada.timeline(ada.user, {"post.fields": "note_post"})["data"][0]


def test_lengths_agree_with_the_conformance_suite():
    cases = specs.load("twitter-text-validate.yml")["tests"]["WeightedTweetsWithDiscountedEmojiCounterTest"]
    # Hosts that are too long for DNS are not modelled.
    cases = [case for case in cases if len(case["text"]) < 1000 and "punycode" not in case["description"]]
    wrong = [
        case["description"] for case in cases if weighted_length(case["text"]) != case["expected"]["weightedLength"]
    ]
    assert not wrong


def test_what_x_refuses_to_post(sb, ada):
    theirs = str(sb.x.post(sb.x.add_user("bob"), "hello").id)
    mine = ada.tweet("👨‍👩‍👧" * 140).json()["data"]["id"]
    refused = [
        ada.tweet("👨‍👩‍👧" * 140),
        ada.tweet("a" * 279 + "…"),
        ada.tweet("$AAA and $BBB"),
        ada.tweet("quote", quote_tweet_id=theirs),
        ada.tweet("reply", reply={"in_reply_to_tweet_id": theirs}),
    ]
    assert [response.status_code for response in refused] == [403] * 5
    assert ada.tweet("extra", thread=True).status_code == 400
    sb.x.parent_lag = 60
    assert "not visible" in ada.tweet("two", reply={"in_reply_to_tweet_id": mine}).json()["detail"]
    assert sb.x.bill(ada.user) == Decimal("0.015")


def test_the_bill_counts_an_object_once_a_day(sb, ada):
    with time_machine.travel(1_800_000_000) as clock:
        bob = sb.x.add_user("bob")
        post = sb.x.post(bob, "hello")
        ada.timeline(bob, {"expansions": "author_id"})
        ada.timeline(bob)
        assert sb.x.bill(ada.user) == Decimal("0.015")
        clock.shift(86400)
        ada.timeline(bob)
        ada.tweet("see example.com")
        ada.timeline(ada.user)
    assert sb.x.bill(ada.user) == Decimal("0.221")
    assert sb.x.reads(ada.user)[post.id] == 3


def test_a_rate_limit_ends_when_its_header_says(sb, ada):
    sb.x.posts_per_day = 1
    ada.tweet("one")
    refused = ada.tweet("two")
    assert (refused.status_code, refused.headers["x-user-limit-24hour-remaining"]) == (429, "0")
    with time_machine.travel(int(refused.headers["x-user-limit-24hour-reset"])):
        assert ada.tweet("two").status_code == 201


def test_media_is_usable_only_once_processed_and_until_it_expires(sb, ada):
    start = {"media_type": "video/mp4", "total_bytes": 6, "media_category": "tweet_video"}
    video = ada.post("/2/media/upload/initialize", json=start).json()["data"]["id"]
    for index, chunk in enumerate([b"a\r\n", b"--b"]):
        assert ada.post(f"/2/media/upload/{video}/finalize").status_code == 400
        ada.post(f"/2/media/upload/{video}/append", data={"segment_index": index}, files={"media": chunk})
    ada.post(f"/2/media/upload/{video}/finalize")
    assert ada.tweet("early", media={"media_ids": [video]}).status_code == 400
    ada.get("/2/media/upload", {"command": "STATUS", "media_id": video})
    ada.post("/2/media/metadata", json={"id": video, "metadata": {"alt_text": {"text": "A clip"}}})
    ada.tweet("ready", media={"media_ids": [video]})
    [media] = sb.x.posts_by(ada.user)[0].media
    assert (media.data, media.alt_text) == (b"a\r\n--b", "A clip")

    upload = ada.post("/2/media/upload", data={"media_category": "tweet_image"}, files={"media": picture()})
    with time_machine.travel(time.time() + 86401):
        assert ada.tweet("late", media={"media_ids": [upload.json()["data"]["id"]]}).status_code == 400
    for request in sb.requests:
        specs.check_request(request)


def test_a_pin_works_once(sb, http, ada):
    app = sb.x.operator_app

    def post(path, *token, **extra):
        url, headers, _ = Client(app.key, app.secret, *token, **extra).sign(sb.x.url + path, "POST")
        return dict(parse_qsl(http.post(url, headers=headers).text))

    started = post("/oauth/request_token", callback_uri="oob")
    token = started["oauth_token"], started["oauth_token_secret"]
    link = f"{sb.x.url}/oauth/authorize?oauth_token={token[0]}"
    pin = sb.x.authorize(link, ada.user)
    sb.x.browser_user = ada.user
    assert pin in http.get(link).text
    assert not post("/oauth/access_token", *token, verifier="wrong")
    assert post("/oauth/access_token", *token, verifier=pin)["screen_name"] == "ada"
    assert not post("/oauth/access_token", *token, verifier=pin)


@pytest.mark.parametrize(
    ("category", "mime", "make"),
    [
        ("tweet_gif", "image/gif", lambda: blank_gif(1281, 8, 2)),
        ("tweet_gif", "image/gif", lambda: blank_gif(8, 8, 351)),
        ("tweet_gif", "image/gif", lambda: blank_gif(1280, 1080, 218)),
        ("tweet_video", "video/mp4", lambda: media_samples.video(size="1920x1080", fps=2)),
    ],
)
def test_oversized_media_fails_in_processing(ada, category, mime, make):
    start = {"media_type": mime, "total_bytes": len(make()), "media_category": category}
    media = ada.post("/2/media/upload/initialize", json=start).json()["data"]["id"]
    ada.post(f"/2/media/upload/{media}/append", data={"segment_index": 0}, files={"media": make()})
    ada.post(f"/2/media/upload/{media}/finalize")
    status = ada.get("/2/media/upload", {"command": "STATUS", "media_id": media})
    assert status.json()["data"]["processing_info"]["state"] == "failed"
