import pytest

from twitter.models import Item
from twitter.ranking import verdicts


def scores(person):
    return list(Item.objects.for_chat(person.id).order_by("key").values_list("score", flat=True))


def batches(sb):
    return [prompt for prompt in sb.gemini.prompts if prompt.kind == "score"]


def test_batches_are_bounded_by_count_and_by_size(sb, ada):
    nasa = ada.watch("nasa")
    for number in range(25):
        sb.x.post(nasa, f"Short {number} [score 2]")
    for number in range(4):
        sb.x.post(nasa, f"Long {number} [score 2] " + "word " * 3000)

    ada.cycle()

    assert scores(ada) == [2] * 29
    assert max(len(batch.data) for batch in batches(sb)) == verdicts.MAX_BATCH_POSTS
    assert all(sum(len(item["text"]) for item in b.data) <= verdicts.MAX_BATCH_CHARACTERS for b in batches(sb))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda first, second: [second],
        lambda first, second: [{**first, "id": "12345"}, second],
        lambda first, second: [{**first, "score": 1}, {**first, "score": 10}, second],
        lambda first, second: [{**first, "score": 11}, second],
        lambda first, second: [{**first, "score": 0}, second],
        lambda first, second: "I would rather not.",
    ],
    ids=["missing", "invented", "repeated", "too high", "too low", "prose"],
)
def test_a_bad_verdict_is_asked_for_again(sb, ada, spoil):
    nasa = ada.watch("nasa")
    posts = [sb.x.post(nasa, "First [score 7]"), sb.x.post(nasa, "Second [score 4]")]
    sb.gemini.script(spoil(*({"id": str(post.id), "score": 4, "reason": "Why"} for post in posts)))

    ada.cycle()

    assert scores(ada) == [7, 4]


@pytest.mark.parametrize("poison", ["[blocked]", "[truncate]"])
def test_a_post_that_cannot_be_scored_is_shown_unscored_and_stalls_nothing(sb, ada, poison):
    nasa = ada.watch("nasa")
    for text in ("Good [score 8]", f"Odd {poison}", "Dull [score 2]", "Best [score 9]"):
        sb.x.post(nasa, text)

    ada.cycle()

    assert scores(ada) == [8, None, 2, 9]
    assert ada.last.text.index("Good") < ada.last.text.index("Odd") < ada.last.text.index("unscored")


def test_posts_wait_through_an_outage_in_silence(sb, ada):
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    with sb.offline("gemini"):
        assert ada.cycle()["score"]["status"] == "failed"
    assert ada.chat.messages == []

    ada.cycle()

    assert len(ada.digests) == 1


def test_posts_wait_for_tomorrows_quota_with_one_message(sb, ada, bob, settings):
    bob.watch("nasa")
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    sb.gemini.exhaust(ada.gemini_key, settings.GEMINI_SCORING_MODEL, daily=True)
    for person in (ada, ada, bob):
        person.cycle()
    assert len(ada.chat.messages) == len(ada.told("quota")) == len(bob.digests) == 1

    sb.gemini.restore(ada.gemini_key)
    ada.cycle()

    assert len(ada.digests) == len(ada.told("Gemini works again")) == 1


def test_posts_wait_with_one_message_while_gemini_refuses_every_request(sb, ada):
    nasa = ada.watch("nasa")
    for score in (2, 8):
        sb.x.post(nasa, f"News [score {score}]")
    refusal = {"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "Thinking level is not supported"}}
    sb.fail("gemini", "generateContent", (400, refusal), times=None)
    ada.cycle()
    ada.cycle()
    assert len(ada.chat.messages) == len(ada.told("Thinking level")) == 1

    sb.heal()
    ada.cycle()

    assert scores(ada) == [2, 8]


def test_a_post_that_always_looks_like_an_outage_stalls_the_rest_only_for_hours(sb, ada, clock):
    def choke(request, phase):
        if phase == "before" and request.service == "gemini" and "Poison" in str(request.json):
            sb.fail("gemini", "", "error")

    nasa = ada.watch("nasa")
    for text in ("Poison", "Good [score 8]"):
        sb.x.post(nasa, text)
    sb.on_request = choke
    ada.cycle()
    clock.advance(hours=7)

    ada.cycle()

    assert scores(ada) == [None, 8] and "2 posts" in ada.last.text


def test_each_account_has_its_own_threshold(sb, ada):
    sb.x.post(ada.watch("strict", "--threshold", 9), "Nearly [score 8]")
    sb.x.post(ada.watch("lax", "--threshold", 3), "Enough [score 3]")

    ada.cycle()

    assert ada.told("Enough") and not ada.told("Nearly")


class TestOverviews:
    @pytest.fixture
    def nasa(self, sb, ada, clock):
        sb.x.add_user("nasa", bio="We go to space")
        nasa = ada.watch("nasa")
        self.post_some(sb, ada, nasa)
        return nasa

    def post_some(self, sb, ada, nasa):
        for number in range(3):
            sb.x.post(nasa, f"Rocket {number} [score 7]")
        ada.cycle()

    def written(self, sb):
        return [prompt for prompt in sb.gemini.prompts if prompt.kind == "write" and "bio" in prompt.data]

    def test_it_is_made_from_stored_posts_and_refreshed_rarely(self, sb, ada, nasa, clock, settings):
        (prompt,) = self.written(sb)
        assert (prompt.model, prompt.data["bio"]) == (settings.GEMINI_SCORING_MODEL, "We go to space")
        assert len(prompt.data["posts"]) == len(sb.x.reads(ada.x)) == 3

        self.post_some(sb, ada, nasa)
        assert len(self.written(sb)) == 1
        clock.advance(days=15)
        self.post_some(sb, ada, nasa)
        assert len(self.written(sb)) == 2

    @pytest.mark.slow
    def test_an_edit_outlives_a_refresh_and_reaches_scoring_and_drafting(self, sb, ada, nasa, clock):
        ada.say("/accounts")
        for label in ("@nasa", "Overview", "Persona"):
            ada.press(label)
        ada.say("A space agency <official>")
        clock.advance(days=15)
        self.post_some(sb, ada, nasa)
        self.post_some(sb, ada, nasa)
        assert "A space agency <official>" in batches(sb)[-1].parts[1]

        ada.press("1 Draft")

        assert sb.gemini.prompts[-1].data["source"]["persona"] == "A space agency <official>"
