"""Scoring by a real llama.cpp server. Only the protocol is checked: this model's opinions are noise."""

import re

import pytest
from django.core.management import CommandError

from publishing.drafts.edit import create_draft
from tenants.models import Charge
from tests.real.llama import watch_writing
from tests.real.readers import MARKS, Reader
from tests.support.people import command, do, key_lines, run_bot
from twitter.models import Item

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

    scores = list(Item.objects.for_chat(ada.id).values_list("score", flat=True))
    assert len(scores) == 2 and set(scores) <= set(range(1, 11))
    assert re.search(r"\d+/10", digest) and "unscored" not in digest
    assert not sb.calls("gemini") and bob.chat.messages == []


def test_a_wrong_key_is_refused_when_it_is_given(sb, llama_keys):
    with pytest.raises(CommandError, match="key"):
        command("add_user", 1001, stdin=key_lines(llama_keys | {"MODEL_KEY": "another"}))


@pytest.mark.parametrize("kind", ["page", "thread", "note", "announcement", "shipped", "angles", "question", "voice"])
def test_each_kind_of_writing_is_answered_in_the_shape_asked_for(sb, clock, llama_keys, monkeypatch, kind):
    """The answer must be whole and readable. Its words may well be unfit to post, which the bot then says."""
    answers = watch_writing(monkeypatch)
    ada = Reader.joined(sb, clock, 1001, "ada", GITHUB_TOKEN=sb.github.issue_token("ada"), **llama_keys)
    answers.clear()
    page = sb.web.page("/page", f"<html><body><article><p>{ARTICLE}</p></article></body></html>")
    if kind in ("announcement", "shipped"):
        releases, repository = sb.web.releases("ada/tool"), sb.github.repository("ada/tool")
        ada.run("watch", "github.com/ada/tool", "--mine")
        clock.advance(minutes=1)
        repository.pull("Add dark mode") if kind == "shipped" else releases.add("v2", "Adds dark mode")
        clock.advance(days=1, minutes=5)
        ada.next_digest(), ada.next_digest()
    elif kind in ("angles", "question"):
        draft = create_draft(ada.tenant, ["Faster is better."], model_text="Faster is better.", source_text=ARTICLE)
        ada.chat.press_data(f"{'angles' if kind == 'angles' else 'ask_me'}:{draft.pk}:1", ada.say("/help").id)
        run_bot()
    else:
        steps = {
            "page": [f">{page}", "Post"],
            "thread": [f">write a two-post thread about {page}", "Thread"],
            "note": [">new release loads faster", "Post from this"],
            "voice": [">/voice", "Paste examples", ">Shipped it.\n---\nTests pass.\n---\nOn to the next."],
        }
        do(ada, *steps[kind])

    assert Charge.objects.for_chat(ada.id).filter(service="model", tokens__gt=0).count() > 1
    assert answers and None not in answers
    assert "cut short" not in ada.last.text
    assert "⚠️" not in ada.last.text or "wrote nothing usable" in ada.last.text
