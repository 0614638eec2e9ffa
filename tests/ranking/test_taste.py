"""What reaches the model about a user, and what is done with its answers. Nothing here judges the model."""

import json

import pytest
from django.core.management import CommandError

from twitter.ranking import taste


def reader(sb):
    """What the last scoring request said about its user."""
    return json.loads([prompt for prompt in sb.gemini.prompts if prompt.kind == "score"][-1].parts[1])["reader"]


def score_one(sb, person):
    sb.x.post(person.watch("nasa"), "Another [score 2]")
    person.cycle()
    return reader(sb)


def rate(sb, person, *opinions):
    for text, label in opinions:
        sb.x.post(person.watch("nasa"), f"{text} [score 8]")
        person.cycle()
        person.press(label)


@pytest.mark.slow
def test_interests_and_feedback_reach_only_that_users_requests_and_outlive_the_purge(sb, ada, bob, clock):
    ada.tenant.change(interests="Rockets")
    rate(sb, ada, ("Engines", "👍"), ("Gossip", "👎"), ("Landings", "1 Draft"))
    clock.advance(days=15)
    ada.cycle()

    assert score_one(sb, ada) == {
        "interests": "Rockets",
        "preferences": [],
        "liked": ["Landings [score 8]", "Engines [score 8]"],
        "disliked": ["Gossip [score 8]"],
    }
    assert not any(score_one(sb, bob).values())


@pytest.mark.slow
def test_preferences_are_learned_and_can_be_read_edited_and_reset(sb, ada):
    rate(sb, ada, *[("Engines", "👍")] * 5)
    sb.gemini.script({"preferences": ["Likes <engines>"]})
    ada.cycle()
    assert "Likes <engines>" in ada.say("/taste").text
    assert score_one(sb, ada)["preferences"] == ["Likes <engines>"]

    ada.press("Edit the list")
    ada.say("- No gossip\n- More data")
    assert score_one(sb, ada)["preferences"] == ["No gossip", "More data"]

    ada.press("Reset")
    ada.press("Yes, reset")
    assert not any(score_one(sb, ada).values())


@pytest.mark.slow
def test_learning_fills_only_the_room_that_the_users_own_preferences_leave(sb, ada):
    ada.say("/taste")
    ada.press("Edit the list")
    ada.say("\n".join(f"Own {number}" for number in range(9)))
    rate(sb, ada, *[("Engines", "👍")] * 5)
    sb.gemini.script({"preferences": ["Likes engines", "Likes rockets"]})

    ada.cycle()

    assert len(score_one(sb, ada)["preferences"]) == 10


@pytest.mark.slow
def test_the_request_is_bounded_however_much_feedback_there_is(sb, ada):
    for number in range(taste.KEPT_FEEDBACK + 5):
        taste.record_feedback(ada.id, article=str(number), author="nasa", text="long " * 1000, liked=number % 2 == 0)
    sb.gemini.script({"preferences": [f"{number} " + "long " * 100 for number in range(50)]})
    ada.cycle()

    assert len(json.dumps(score_one(sb, ada))) < 5500
    assert taste.newest_feedback(ada.id).count() == taste.KEPT_FEEDBACK


class TestWhy:
    @pytest.mark.slow
    def test_it_tells_each_fate_for_free(self, sb, ada, bob, clock):
        nasa, esa = sb.x.add_user("nasa"), sb.x.add_user("esa")
        fates = {"before I began": sb.x.post(nasa, "Old"), "don’t watch @esa": sb.x.post(esa, "Theirs")}
        clock.advance(seconds=5)
        ada.watch("nasa")
        fates |= {
            "It scored 4: Simulated": sb.x.post(nasa, "Dull [score 4]"),
            "was in your digest": sb.x.post(nasa, "Good [score 8]"),
            "a reply to someone else": sb.x.post(nasa, "Yes", reply_to=fates["don’t watch @esa"]),
        }
        clock.advance(seconds=5)
        ada.cycle()
        clock.advance(seconds=5)
        fates["next cycle"] = sb.x.post(nasa, "New")
        bill = sb.x.bill(ada.x)

        for words, post in fates.items():
            assert words in ada.say(f"/why {post.url}").text
        assert "don’t watch" in bob.say(f"/why {fates['was in your digest'].url}").text
        assert sb.x.bill(ada.x) == bill

    @pytest.mark.slow
    def test_missed_shows_the_near_misses(self, sb, ada):
        nasa = ada.watch("nasa")
        posts = [sb.x.post(nasa, f"News [score {score}]") for score in (3, 4, 5, 6)]
        ada.cycle()

        assert ada.say("/missed").links == [posts[2].url, posts[1].url]


class TestEvaluation:
    def test_it_learns_from_older_feedback_only_and_reports_both_precisions(self, sb, ada):
        for number in range(12):
            liked = number % 2 == 0
            text = f"{'Old' if number < 6 else 'New'} {'engines' if liked else 'gossip'} [score 7]"
            taste.record_feedback(ada.id, article=str(number), author="nasa", text=text, liked=liked)

        def heed_the_reader(verdicts, prompt):
            is_taught = 'disliked": ["' in prompt.parts[1]
            return [
                {**verdict, "score": 1 if is_taught and "gossip" in post["text"] else 7}
                for verdict, post in zip(verdicts, prompt.data, strict=True)
            ]

        sb.gemini.tamper = heed_the_reader

        report = ada.run("evaluate_scoring")

        assert "Without learned preferences: precision 50% (3 liked of 6" in report
        assert "precision 100% (3 liked of 3" in report
        assert "The built-in ranking:        precision 100% (3 liked of 3 picked), AUC 1.00" in report
        assert "Neither is better" in report
        assert not any("New" in prompt.parts[-1] for prompt in sb.gemini.prompts)

        sb.gemini.tamper = None
        assert "The built-in ranking is better" in ada.run("evaluate_scoring")

    def test_it_needs_enough_feedback(self, ada):
        with pytest.raises(CommandError, match="rated 0 posts"):
            ada.run("evaluate_scoring")
