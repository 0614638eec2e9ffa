import pytest

from contentbot.api.webhooks import RETRY_AFTER
from tests.support.people import do, run_bot
from tests.support.programs import Program, refusal


def subscribe(program, receiver, *events):
    return program.ask("POST", "/webhooks", {"url": receiver.url, "events": events})["secret"]


@pytest.mark.slow
def test_each_event_is_sent_signed_and_only_for_its_own_user(sb, ada, bob, script, receiver):
    secret = subscribe(script, receiver, "published", "held", "digest")
    sb.x.post(ada.x, "Said before")
    for person in (ada, bob):
        sb.x.post(person.watch(f"source{person.id}"), "News [score 9]")
        person.schedule("Hello")
        person.schedule("Said before")
        person.cycle()
    run_bot()

    published, held, digest = events = receiver.events(secret)
    assert [event["type"] for event in events] == ["published", "held", "digest"]
    assert published["data"]["url"] == ada.posts[-1].url
    assert (held["data"]["reason"], held["data"]["draft"]["parts"][0]["text"]) == ("refused", "Said before")
    assert digest["data"]["items"][0]["untrusted"]["author"] == "@source1001"


@pytest.mark.slow
def test_a_delivery_is_retried_with_one_id_and_its_user_told_once_if_it_never_arrives(wait, ada, script, receiver):
    subscribe(script, receiver, "published")
    receiver.status = 307
    for text in ("One", "Two"):
        ada.schedule(text)
    wait(seconds=1)
    wait(seconds=30)
    assert len(receiver.requests) == 2 and "answered 307" in script.get("/webhooks")["items"][0]["last_error"]

    for pause in (*RETRY_AFTER, RETRY_AFTER[-1]):
        wait(seconds=pause.total_seconds() + 1)

    ids = [headers["webhook-id"] for headers, _ in receiver.requests]
    assert [ids.count(each) for each in set(ids)] == [7, 7] and len(ada.told("gave up")) == 1
    assert "Events do not reach 127.0.0.1" in ada.say("/status").text and "which fails" in ada.say("/token").text
    receiver.status = 200
    ada.schedule("Three")
    wait(seconds=1)
    wait(hours=1)
    assert len(receiver.requests) == 15 and script.get("/webhooks")["items"][0]["last_error"] is None
    assert "do not reach" not in ada.say("/status").text


@pytest.mark.slow
def test_a_webhook_belongs_to_its_token_and_ends_with_it(ada, script, receiver):
    subscribe(script, receiver, "published")
    assert Program(ada, label="Other").get("/webhooks")["total"] == 0
    assert "Sends events to 127.0.0.1" in ada.say("/token").text

    do(ada, "Revoke CI", ">Hello", "Publish")

    assert ada.posted == ["Hello"] and receiver.requests == []


def test_a_private_address_is_refused_when_added_and_again_when_sent_to(settings, ada, script, receiver):
    subscribe(script, receiver, "published")
    settings.ALLOW_PRIVATE_HOSTS = []
    for url in (receiver.url, receiver.url.replace("http", "https"), "ftp://localhost/", "http://localhost/"):
        assert refusal(script.send("POST", "/webhooks", {"url": url, "events": ["held"]})) == (422, "invalid")

    ada.schedule("Hello")
    run_bot()

    assert receiver.requests == [] and "not a public address" in script.get("/webhooks")["items"][0]["last_error"]
