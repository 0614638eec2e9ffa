"""Publishing to Bluesky's own servers through a relay that loses answers, judged from the PDS's records."""

import pytest
from django.core.management import CommandError

from publishing.models import Draft
from tests.delivery.test_bluesky import WRITE, schedule_about
from tests.real.bluesky import PASSWORD
from tests.real.readers import MARKS
from tests.real.relay import Relay
from tests.support.media_samples import gif, jpeg, mp4
from tests.support.people import do, key_lines, run_bot

pytestmark = MARKS


@pytest.fixture
def relay(bsky):
    with Relay(bsky.pds_url) as relay:
        yield relay


@pytest.fixture
def account(bsky, relay, ada, bob):
    account = bsky.add_account("ada")
    connect(ada, account, account.issue_app_password(), SERVER=relay.url)
    yield account
    assert bob.chat.messages == []


def connect(person, account, password, **more):
    person.run("connect", "bluesky", stdin=key_lines({"HANDLE": account.handle, "APP_PASSWORD": password, **more}))


def texts(account):
    return [record["value"]["text"] for record in account.records()]


def reference(record):
    return {"uri": record["uri"], "cid": record["cid"]}


def test_the_server_is_found_from_the_handle_and_the_main_password_is_refused(bsky, ada, clock):
    account = bsky.add_account("ada")
    bsky.settle()
    with pytest.raises(CommandError, match="main password"):
        connect(ada, account, PASSWORD)
    connect(ada, account, account.issue_app_password())
    clock.advance(hours=3)
    ada.schedule("After a refresh")
    run_bot()
    assert texts(account) == ["After a refresh"]


@pytest.mark.parametrize("fault", ["lose_reply", "error_after", "drop", "error", "delay"])
def test_a_thread_goes_out_once_and_is_taken_down(bsky, relay, ada, account, wait, tmp_path, fault):
    friend = bsky.add_account("friend")
    (tmp_path / "a.jpg").write_bytes(jpeg())
    parts = [f"Café @{friend.handle} @nobody.test #news", "語" * 300, "Three"]
    relay.fail(WRITE, fault)
    draft = ada.schedule(*parts, options=["--media", tmp_path / "a.jpg"])
    run_bot()
    wait(minutes=4)

    first, second, third = account.records()
    assert texts(account) == parts and not draft.holds.exists() and len(ada.told("Published")) == 1
    assert third["value"]["reply"] == {"root": reference(first), "parent": reference(second)}
    assert first["value"]["embed"]["images"][0]["image"]["size"] == len(jpeg())
    features = [facet["features"][0] for facet in first["value"]["facets"]]
    assert [each.get("did") or each["tag"] for each in features] == [friend.did, "news"]

    do(ada, "Take down", "Yes, take it down")
    assert [reply.status_code for reply in relay.deliver_delayed()] == [500] * (fault == "delay")
    assert texts(account) == []


def test_a_request_that_arrives_just_before_its_repeat_makes_one_post(relay, ada, account, wait):
    relay.fail(WRITE, "delay")
    relay.fail(WRITE, "drop")
    draft = ada.schedule("Once")
    run_bot()
    wait(minutes=4)
    assert [reply.status_code for reply in relay.deliver_delayed()] == [200]
    wait(minutes=4)
    assert texts(account) == ["Once"] and draft.deliveries.get().parts.get().remote_id == account.records()[0]["uri"]


def test_a_post_deleted_before_the_look_up_is_not_revived(relay, ada, account, wait):
    relay.fail(WRITE, "lose_reply")
    relay.fail("getRecord", "drop")
    draft = ada.schedule("Regretted")
    run_bot()
    account.delete(account.records()[0]["uri"])
    wait(minutes=4)
    assert texts(account) == [] and not draft.holds.exists() and len(relay.calls(WRITE)) == 1


def test_quotes_replies_and_videos(bsky, relay, ada, account, tmp_path):
    author = bsky.add_account("author")
    open_post, closed = author.post("Open"), author.post("Closed")
    author.forbid_quotes(closed)
    bsky.settle()
    urls = [f"https://bsky.app/profile/{author.did}/post/{p['uri'].rpartition('/')[2]}" for p in (open_post, closed)]
    relay.fail(WRITE, "lose_reply", times=None)
    for url in urls:
        schedule_about(ada, "Yes", source_url=url, quote=Draft.Quote.NATIVE)
    schedule_about(ada, "A reply", reply_url=urls[0])
    (tmp_path / "early.mp4").write_bytes(mp4())
    ada.schedule("Too early", options=["--media", tmp_path / "early.mp4"])
    run_bot()
    assert ada.told("email address is verified")
    account.verify_email()
    for name, content in (("a.mp4", mp4()), ("a.gif", gif())):
        (tmp_path / name).write_bytes(content)
        ada.schedule(name, options=["--media", tmp_path / name])
        run_bot()

    quote, link, reply, *videos = (record["value"] for record in account.records())
    assert quote["embed"]["record"] == open_post and reply["reply"]["parent"] == open_post
    assert link["text"] == f"Yes {urls[1]}" and "embed" not in link
    assert [video["embed"]["video"]["mimeType"] for video in videos] == ["video/mp4"] * 2


def test_the_accounts_restrictions_and_language_hold_for_others(bsky, ada, bob, account):
    rules = {"threadgateAllowRules": [], "postgateEmbeddingRules": [{"$type": "app.bsky.feed.postgate#disableRule"}]}
    preference = {"$type": "app.bsky.actor.defs#postInteractionSettingsPref", **rules}
    account.call("app.bsky.actor.putPreferences", json={"preferences": [preference]})
    account.post("Καλημέρα", langs=["el"])
    ada.schedule("Ένα", "Δύο")
    run_bot()
    bsky.settle()

    _, *thread = account.records()
    views = bsky.add_account("reader").read("app.bsky.feed.getPosts", uris=[post["uri"] for post in thread])["posts"]
    assert [post["value"]["langs"] for post in thread] == [["el"]] * 2
    assert [(view["viewer"]["replyDisabled"], view["viewer"]["embeddingDisabled"]) for view in views] == [
        (True, True)
    ] * 2
