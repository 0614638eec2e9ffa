"""Mentions and answers on servers that we did not write, judged from their own records."""

import re
from datetime import timedelta

from django.utils import timezone

from publishing.models import Inbox
from tenants.models import Charge
from tests.real.llama import watch_writing
from tests.real.readers import MARKS, Reader
from tests.support.people import do, key_lines, run_bot
from tests.support.writers import Writer

pytestmark = MARKS


def answer_the_mention(person, text):
    assert person.cycle()["mentions"]["error"] is None
    person.cycle()
    (message,) = person.told("💬 1 mention")
    person.chat.say(text, reply_to=message)
    run_bot()
    return person.press("Publish")


def test_a_reply_on_bluesky_is_heard_answered_and_followed_up(bsky, ada):
    me, other = bsky.add_account("ada"), bsky.add_account("bea")
    bsky.settle()
    ada.run("connect", "bluesky", stdin=key_lines({"HANDLE": me.handle, "APP_PASSWORD": me.issue_app_password()}))
    root = me.post("Shipped")
    # The AppView indexes each account's writes side by side, and has to know the post before its reply.
    bsky.settle()
    question = other.post("On a Pi too?", under=[root])
    other.repost(root)
    bsky.settle()

    answer_the_mention(ada, "Yes")
    bsky.settle()
    do(ada, "Add a follow-up", ">And on a Zero", "Publish")

    records = {record["value"]["text"]: record for record in me.records()}
    assert records["Yes"]["value"]["reply"]["parent"]["uri"] == question["uri"]
    reply = records["And on a Zero"]["value"]["reply"]
    assert (reply["root"]["uri"], reply["parent"]["uri"]) == (root["uri"], records["Yes"]["uri"])


def test_a_mention_on_a_mastodon_server_is_heard_and_answered(sb, mastodon_mock):
    """Not on snac2, which on loopback lists no notification for a mention."""
    fedi = mastodon_mock
    cy = Writer.joined(sb, 3003, "cy")
    me, other = fedi.add_account("cy"), fedi.add_account("mo")
    cy.connect(fedi.url, me.token)
    # It may give times in whole seconds.
    Inbox.objects.for_chat(cy.id).update(since=timezone.now() - timedelta(minutes=1))
    question = other.post(f"@{me.username} on a Pi too?")

    answer_the_mention(cy, "Yes")

    assert [status["in_reply_to_id"] for status in me.statuses()] == [question["id"]]


def test_llama_is_asked_for_an_answer_in_a_shape_that_it_can_give(sb, clock, llama_keys, monkeypatch):
    """Its words may well be unfit to post, which the bot then says."""
    answers = watch_writing(monkeypatch)
    ada = Reader.joined(sb, clock, 1001, "ada", **llama_keys)
    me = sb.bluesky.add_user("ada.test")
    ada.run(
        "connect", "bluesky", stdin=key_lines({"HANDLE": me.handle, "APP_PASSWORD": sb.bluesky.issue_app_password(me)})
    )
    clock.advance(seconds=1)
    sb.bluesky.post(sb.bluesky.add_user("bea.test"), "@ada.test Does it run on a Pi?")
    ada.cycle()
    charges = Charge.objects.for_chat(ada.id).filter(service="model", tokens__gt=0)
    before = charges.count()
    answers.clear()

    text = ada.press("1 Draft an answer").text

    assert charges.count() > before and answers and None not in answers
    assert re.search("In reply to|wrote nothing usable", text)
    assert "cut short" not in text and not sb.bluesky.posts_by(me)
