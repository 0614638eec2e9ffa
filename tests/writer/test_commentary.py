"""What the model is asked to write about a post, and what becomes of its answer."""

import pytest

from publishing.drafts.subjects import Subject
from publishing.networks.x.length import weighted_length
from publishing.writer.drafting import write_commentary
from tenants.context import open_context
from twitter.models import Item


def writing(sb):
    return [prompt for prompt in sb.gemini.prompts if prompt.kind == "write" and "task" in prompt.data]


@pytest.fixture
def post(sb, ada):
    post = sb.x.post(ada.watch("nasa"), "We landed [score 8]", photo=True)
    ada.cycle()
    return post


@pytest.mark.slow
@pytest.mark.parametrize(
    "bad",
    [
        "word " * 60,
        "Sure! Here is a post: landing is hard.",
        '{"text": "Landing is hard."}',
        "Well done @nasa.",
        "Read more at example.com/landing",
        "",
    ],
    ids=["too long", "preamble", "json", "mention", "link", "empty"],
)
def test_an_unfit_answer_is_regenerated_once(sb, ada, post, bad):
    sb.gemini.script({"text": bad}, {"text": "“Landing is hard.”"})

    ada.press("1 Draft")

    assert ada.drafts.get().text == "Landing is hard."
    assert writing(sb)[1].data["fix"]


def test_two_unfit_answers_make_no_draft(sb, ada, post):
    sb.gemini.script({"text": "Hi @nasa"}, {"text": "Hi @esa"}, {"text": "Never asked for"})

    assert "nothing usable" in ada.press("1 Draft").text
    assert not ada.drafts


def test_a_spent_drafting_quota_falls_back_to_the_scoring_model(sb, ada, post, settings):
    sb.gemini.exhaust(ada.gemini_key, settings.GEMINI_DRAFTING_MODEL, daily=True)

    ada.press("1 Draft")

    assert ada.drafts and writing(sb)[-1].model == settings.GEMINI_SCORING_MODEL


@pytest.mark.slow
def test_the_accounts_settings_shape_the_draft(sb, ada, post):
    ada.say("/accounts")
    ada.press("@nasa")
    for label, text in (("Tone", "dry"), ("Language", "Portuguese"), ("Hashtags", "space, #mars")):
        ada.press(label)
        ada.say(text)
    ada.press("Look at pictures")
    sb.gemini.script({"text": "x" * 243})

    ada.press("1 Draft")

    (prompt,) = writing(sb)
    assert (prompt.data["tone"], prompt.data["language"], len(prompt.inline)) == ("dry", "Portuguese", 1)
    outgoing = ada.drafts.get().parts.get().outgoing_text
    assert outgoing.endswith(f" #space #mars {post.url}") and weighted_length(outgoing) == 280


def test_the_picture_is_left_out_by_default_and_a_persona_can_be_overridden(sb, ada, post):
    with open_context(ada.id) as context:
        subject = Subject.of(Item.objects.for_chat(ada.id).get())
        write_commentary(context, subject, instruction="Be brief", persona="A rival")

    (prompt,) = writing(sb)
    assert (prompt.data["instruction"], prompt.data["source"]["persona"], prompt.inline) == ("Be brief", "A rival", [])


class TestAutoApprove:
    def test_a_good_post_gets_one_approved_draft_that_waits_for_the_user(self, sb, ada, bob, clock):
        nasa = ada.watch("nasa", "--auto-approve")
        bob.watch("nasa")
        good = sb.x.post(nasa, "Good [score 8]")
        sb.x.post(nasa, "Dull [score 5]")
        for person in (ada, bob):
            person.cycle()
        sb.x.edit(good, "Better [score 9]")
        clock.advance(days=1)
        ada.cycle()

        draft = ada.drafts.get()
        assert (draft.status, ada.posted, list(bob.drafts)) == ("approved", [], [])
        assert draft.text[:40] in ada.digests[0].text

    def test_an_approved_draft_is_two_taps_from_published(self, sb, ada):
        post = sb.x.post(ada.watch("nasa", "--auto-approve"), "Good [score 8]")
        ada.cycle()

        ada.press("1 Review")
        ada.press("Publish")

        assert ada.posted == [f"{ada.drafts.get().text} {post.url}"]

    def test_the_best_get_the_days_drafts(self, sb, ada, clock, settings):
        settings.AUTO_APPROVE_PER_DAY = 2
        nasa = ada.watch("nasa", "--auto-approve")
        posts = [sb.x.post(nasa, f"News [score {score}]") for score in (7, 9, 8)]
        ada.cycle()
        clock.advance(days=1)
        posts.append(sb.x.post(nasa, "Tomorrow [score 6]"))
        ada.cycle()

        assert [int(draft.source_version) for draft in ada.drafts] == [post.id for post in posts[1:]]

    def test_a_failed_draft_does_not_delay_the_digest_and_is_added_to_it_later(self, sb, ada, settings):
        sb.x.post(ada.watch("nasa", "--auto-approve"), "Good [score 8]")
        sb.fail("gemini", settings.GEMINI_DRAFTING_MODEL, "error")

        assert ada.cycle()["auto_approve"]["status"] == "failed"
        assert "Draft:" not in ada.digests[0].text
        ada.cycle()

        (digest,) = ada.chat.messages
        assert "Draft:" in digest.text
