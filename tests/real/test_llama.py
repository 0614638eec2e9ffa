"""Scoring by a real llama.cpp server. Only the protocol is checked: this model's opinions are noise."""

import re

import pytest
from django.core.management import CommandError

from tests.people import command, key_lines
from tests.real.readers import MARKS, Reader
from twitter.models import Tweet

pytestmark = MARKS

# Two of these, with the instruction, are more than the server's context.
ARTICLE = "We measured the new release against the old one. Most pages load faster, and it needs less memory. " * 9


def test_items_that_overflow_a_small_context_are_all_scored(sb, clock, llama_keys, bob):
    ada = Reader.joined(sb, clock, 1001, "ada", **llama_keys)
    feed = sb.web.feed("/feed.xml")
    for title in ("Django 6 is out", "How PostgreSQL plans a query"):
        feed.add(title, ARTICLE)
    ada.run("watch", feed.url, "--catch-up", "--threshold", 1)

    digest = ada.next_digest()

    scores = list(Tweet.objects.for_chat(ada.id).values_list("score", flat=True))
    assert len(scores) == 2 and set(scores) <= set(range(1, 11))
    assert re.search(r"\d+/10", digest) and "unscored" not in digest
    assert not sb.calls("gemini") and bob.chat.messages == []


def test_a_wrong_key_is_refused_when_it_is_given(sb, llama_keys):
    with pytest.raises(CommandError, match="key"):
        command("add_user", 1001, stdin=key_lines(llama_keys | {"MODEL_KEY": "another"}))
