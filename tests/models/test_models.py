"""Scoring and drafting with an OpenAI-compatible server, or with no model."""

import re
from decimal import Decimal

import pytest
from django.core.management import CommandError

from tenants.billing import ledger
from tenants.models import Charge
from tests.ranking.test_scoring import scores
from tests.support.people import Person, command, key_lines, run_bot

FLAVOURS = ["openai", "openrouter", "deepseek", "mistral", "ollama", "llama.cpp"]


def use_server(sb, person, flavour="openai", **switches):
    vars(sb.openai).update(flavour=flavour, **switches)
    key = sb.openai.issue_key()
    given = {"MODEL_URL": sb.openai.base_url, "MODEL_NAME": sb.openai.model, "MODEL_KEY": key}
    person.run("add_user", stdin=key_lines(given))
    return key


def batches(sb):
    return [prompt.data for prompt in sb.openai.prompts if prompt.kind == "score"][1:]  # but for the setup's


@pytest.mark.slow
@pytest.mark.parametrize("flavour", FLAVOURS)
def test_each_kind_of_server_scores_and_drafts_for_its_user_alone(sb, ada, bob, flavour):
    key = use_server(sb, ada, flavour)
    bob.watch("nasa")
    nasa = ada.watch("nasa")
    for text in ("Good [score 8]", "Odd [blocked]", "Dull [score 2]", "Long-winded [truncate]"):
        sb.x.post(nasa, text)

    ada.cycle(), bob.cycle()
    ada.press("1 Draft")

    assert scores(ada) == scores(bob) == [8, None, 2, None] and "simulated take" in ada.last.text
    assert {prompt.key for prompt in sb.gemini.prompts} == {bob.gemini_key}
    assert [call.status for call in sb.calls("openai")].count(400) == (flavour in ("openai", "deepseek"))
    charges = Charge.objects.for_chat(ada.id).filter(service="model")
    assert ledger.total(charges) == (sb.openai.bill(key) if flavour == "openrouter" else Decimal(0))
    assert charges.filter(tokens__gt=0).count() == len(sb.openai.prompts)
    assert ("counted as free" in ada.say("/spend").text) == (flavour != "openrouter")
    assert not ada.told("Gemini")


@pytest.mark.parametrize(
    "switches",
    [
        {"wrap": "<think>Maybe {{this}}?</think>\n```json\n{}\n```".format},
        {"wrap": "Here you are:\n```\n{}\n```".format},
        {"wrap": '<thought>Or {{"verdicts": [{{"id": "1", "score": 2, "reason": "No"}}]}}?</thought>{}'.format},
        {"wrap": "Here are the results [1]:\n{}\nI scored by relevance {{}}.".format},
        {"wrap": lambda answer: answer.replace('"verdicts"', '"results"').replace('"score": 8', '"score": 7.9')},
        {"wrap": lambda answer: answer.replace("Simulated", "</think>\nSimulated")},
        {"flavour": "deepseek"},
        {"flavour": "mistral", "thinking_tokens": 20},
    ],
    ids=["think block", "fence", "attempt in a thought", "remarks", "other names", "quoted tag", "no schema", "chunks"],
)
def test_an_answer_is_found_behind_what_a_model_puts_around_it(sb, ada, switches):
    use_server(sb, ada, **{"flavour": "llama.cpp", **switches})
    sb.x.post(ada.watch("nasa"), "News [score 8]")

    ada.cycle()
    ada.press("1 Draft")

    assert scores(ada) == [8] and "simulated take" in ada.last.text


@pytest.mark.parametrize(
    ("flavour", "thought"), [("llama.cpp", 1500), ("openai", 20_000), ("deepseek", 6000), ("ollama", 50_000)]
)
def test_a_model_that_reasons_is_given_room_and_that_is_remembered(sb, ada, flavour, thought):
    use_server(sb, ada, flavour, thinking_tokens=thought)
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    sb.requests.clear()

    ada.cycle()
    ada.press("1 Draft")

    assert scores(ada) == [8] and "simulated take" in ada.last.text
    assert [prompt.data[0]["text"] for prompt in sb.openai.prompts if prompt.kind == "score"].count(
        "News [score 8]"
    ) == 1


@pytest.mark.parametrize(
    ("switches", "cause"),
    [
        ({"wrap": lambda answer: "I am ready."}, "did not answer in the form asked for"),
        ({"wrap": lambda answer: re.sub(r'"score": \d+', '"score": 85', answer)}, "no score from 1 to 10"),
        ({"thinking_tokens": 50_000}, "ran out of room"),
    ],
    ids=["prose", "another scale", "endless thought"],
)
def test_a_model_that_cannot_score_is_refused_and_one_that_stops_says_why(sb, ada, switches, cause):
    with pytest.raises(CommandError, match=cause):
        use_server(sb, ada, "openrouter", **switches)
    assert ada.tenant.model_choice == "gemini" and ledger.total(ledger.this_month(ada.id).filter(service="model")) > 0

    use_server(sb, ada, wrap=str, thinking_tokens=0)
    vars(sb.openai).update(switches)
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    ada.cycle()

    assert scores(ada) == [None] and re.search(f"Not scored: Your model .*{cause}", ada.last.text)


@pytest.mark.parametrize("flavour", ["openai", "ollama"])
def test_a_whole_prompt_of_just_a_contexts_length_is_not_taken_for_a_cut_one(sb, ada, flavour):
    use_server(sb, ada, flavour)
    nasa = ada.watch("nasa")
    sb.x.post(nasa, "First [score 8]")
    ada.cycle()
    short = [prompt for prompt in sb.openai.prompts if prompt.kind == "score"][-1].tokens
    length = 4 * (1024 - short)
    for extra in (-4, 0):
        sb.x.post(nasa, "Again [score 8]" + ("so on " * 999)[: length + extra - 1] + ".")
        ada.cycle()

    assert {1023, 1024} & {prompt.tokens for prompt in sb.openai.prompts} and scores(ada) == [8] * 3
    assert ada.tenant.model_capacity["learned"]["context"] == (4096 if flavour == "ollama" else 0)


@pytest.mark.slow
@pytest.mark.parametrize("flavour", ["openai", "ollama", "llama.cpp"])
def test_requests_shrink_to_a_small_context_which_is_remembered(sb, ada, flavour):
    use_server(sb, ada, flavour, context=1024)
    ada.tenant.change(interests="Rockets " * 120)
    nasa = ada.watch("nasa")

    def post_and_score(day):
        sb.x.post(nasa, f"[score 9] Essay {day} " + "and so on " * 2000)
        for number in range(8):
            sb.x.post(nasa, f"[score 4] Note {day} {number} " + "some words " * 20)
        assert all(step["status"] == "ok" for step in ada.cycle().values())

    post_and_score(1)
    assert 1 <= (overflows := sb.openai.overflows) <= 2
    post_and_score(2)
    ada.press("1 Draft")

    assert scores(ada) == [9, *[4] * 8] * 2 and sb.openai.overflows == overflows
    assert "Essay 2" in ada.drafts.get().text
    assert all("Rockets" in prompt.parts[1] for prompt in sb.openai.prompts[1:] if prompt.kind == "score")


@pytest.mark.slow
def test_a_draft_too_long_for_the_context_is_not_rewritten_from_a_part_of_it(sb, ada):
    use_server(sb, ada, "ollama", context=1024)
    ada.say(text := ("A sentence of my own. " * 170).strip())
    ada.press("Rewrite")

    assert "too small a context" in ada.press("Shorter").text and ada.drafts.get().text == text


def test_a_context_too_small_for_anything_is_told_and_posts_wait(sb, ada):
    with pytest.raises(CommandError, match="too small a context"):
        use_server(sb, ada, "llama.cpp", context=256)
    use_server(sb, ada, "llama.cpp", context=4096)
    sb.openai.context = 256
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    ada.cycle(), ada.cycle()
    assert len(ada.chat.messages) == len(ada.told("too small a context")) == 1

    sb.openai.context = 4096
    ada.cycle()

    assert scores(ada) == [8]


@pytest.mark.slow
def test_a_model_too_slow_for_a_batch_is_given_less(sb, ada, settings):
    def hang_on_batches(request, phase):
        if phase == "before" and request.service == "openai" and str(request.json).count("Note") > 2:
            sb.fail("openai", "", "hang", seconds=30)

    use_server(sb, ada, "llama.cpp")
    nasa = ada.watch("nasa")
    for number in range(5):
        sb.x.post(nasa, f"Note {number} [score 7]")
    with sb.offline("openai"):
        ada.cycle()
    sb.on_request, settings.HTTP_TIMEOUT_SECONDS = hang_on_batches, 0.15

    for _ in range(2):
        ada.cycle()

    assert scores(ada) == [7] * 5 and len(batches(sb)[0]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("flavour", ["openai", "openrouter"])
def test_posts_wait_through_failures_and_only_lasting_ones_are_told(sb, ada, flavour, clock):
    key = use_server(sb, ada, flavour)
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    for kind in ("error", "rate_limit", "garbage"):
        sb.fail("openai", "", kind)
        assert ada.cycle()["score"]["status"] == "failed"
    assert ada.chat.messages == []

    sb.openai.has_credits = False
    ada.cycle(), ada.cycle()
    sb.openai.has_credits = True
    clock.advance(hours=5)
    with sb.offline("openai"):
        ada.cycle(), ada.cycle()
    assert len(ada.chat.messages) == len(ada.told("out of credits")) == 1

    ada.cycle()
    assert scores(ada) == [8] and ada.told("The model works again") and not sb.gemini.prompts
    assert key[-4:] not in str(ada.chat.transcript)


def test_what_a_text_model_cannot_do_is_said_before_anything_is_fetched(sb, ada):
    use_server(sb, ada)
    sb.requests.clear()

    ada.chat.send_voice(b"OggS")
    run_bot()
    assert "cannot listen to voice notes" in ada.last.text
    ada.say("Hello")
    assert "cannot make pictures" in ada.press("Add image").text
    assert "cannot make pictures" in ada.say("A cat").text

    assert not sb.calls("telegram", "getFile") and not sb.calls("openai") and not sb.calls("gemini")


def test_with_no_model_writing_says_how_to_add_one_and_pays_for_nothing(sb):
    cy = Person(sb, 3003, "cy")
    cy.run("add_user", stdin=key_lines(cy.x_keys.as_env()))
    sb.requests.clear()

    assert not any("Rewrite" in button.label for button in cy.say("Hello").buttons)
    cy.chat.press_data(f"tone:{cy.drafts.get().pk}:1:shorter")
    run_bot()
    assert "under Model" in cy.last.text
    assert "under Model" in cy.say("/voice").text and "under Model" in cy.press("Build from").text
    assert not sb.calls("x")


class TestAddUser:
    @pytest.mark.parametrize("stdin", ["", '# Keys\nX_API_KEY=\nGEMINI_API_KEY=""\nexport MODEL_URL= # later\n'])
    def test_no_key_is_needed(self, sb, stdin):
        assert "built-in ranking" in command("add_user", 7, stdin=stdin)

    def test_input_with_no_key_that_it_knows_is_refused(self, sb):
        with pytest.raises(CommandError, match="No key was recognised"):
            command("add_user", 7, stdin="OPENAI_KEY=abc")

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            ({"MODEL_KEY": "wrong"}, "does not accept the key"),
            ({"MODEL_NAME": "other"}, "`other` does not exist"),
            ({"MODEL_URL": "ftp://host/v1"}, "not a web address"),
            ({"MODEL_URL": "http://127.0.0.1:9/v1"}, "Missing: MODEL_NAME"),
        ],
    )
    def test_a_change_that_does_not_work_leaves_the_model_as_it_was(self, sb, ada, change, cause):
        key = use_server(sb, ada)
        with pytest.raises(CommandError, match=cause):
            ada.run("add_user", stdin=key_lines(change))
        sb.x.post(ada.watch("nasa"), "News [score 8]")

        ada.cycle()

        assert scores(ada) == [8] and sb.openai.prompts[-1].key == key

    def test_a_stored_key_never_goes_to_a_new_address(self, sb, ada):
        use_server(sb, ada, "ollama")
        sb.requests.clear()
        elsewhere = sb.openai.base_url.replace("127.0.0.1", "localhost")

        ada.run("add_user", stdin=key_lines({"MODEL_URL": elsewhere, "MODEL_NAME": sb.openai.model}))
        sb.x.post(ada.watch("nasa"), "News [score 8]")
        ada.cycle()

        assert scores(ada) == [8] and {call.caller for call in sb.calls("openai")} == {""}
