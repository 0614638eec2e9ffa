from decimal import Decimal

import pytest

from tests.support.people import command, labels, run_bot, run_queue


@pytest.fixture
def link(sb):
    return sb.x.post(sb.x.add_user("nasa"), "We landed").url


@pytest.mark.slow
def test_a_profile_is_built_on_request_at_the_price_shown_and_drafts_follow_it(sb, ada, bob, link):
    for number in range(60):
        sb.x.post(ada.x, f"My post {number}")
    assert "Build from my posts · up to $0.05" in labels(ada.say("/voice")) and sb.x.bill(ada.x) == 0
    sb.gemini.script({"profile": "Short & <dry>"})

    assert "Short & <dry>" in ada.press("Build").text
    assert sb.x.bill(ada.x) == Decimal("0.05")

    for person in (ada, bob):
        person.say(link)
    assert [prompt.data.get("voice") for prompt in sb.gemini.prompts[1:]] == ["Short & <dry>", None]
    assert "Claim nothing" in sb.gemini.prompts[1].system


def test_a_banned_phrase_never_reaches_a_draft(sb, ada, link):
    ada.say("/voice")
    ada.press("Banned phrases")
    ada.say("game changer\nlet's dive in")
    sb.gemini.script({"text": "Let’s Dive In."}, {"text": "Landing is hard."})

    ada.say(link)

    assert ada.drafts.get().text == "Landing is hard."


@pytest.mark.slow
def test_recent_edits_of_the_models_drafts_are_shown_to_it(sb, ada, link):
    sb.gemini.script({"text": "Version 0"})
    ada.say(link)
    for number in range(1, 8):
        ada.press("Edit")
        ada.say(f"Version {number}")

    ada.say(link)

    edits = sb.gemini.prompts[-1].data["recent_edits"]
    assert len(edits) == 5 and edits[-1] == {"before": "Version 6", "after": "Version 7"}


class TestWeeklySummary:
    @pytest.fixture
    def week(self, sb, ada, clock):
        noisy = ada.watch("noisy")
        for _ in range(10):
            sb.x.post(noisy, "Lunch [score 2]")
        sb.x.post(ada.watch("useful"), "News [score 8]")
        ada.schedule("My post")
        ada.cycle()
        ada.posts[0].metrics["like_count"] = 42

    @pytest.mark.slow
    def test_it_says_what_went_out_how_it_did_what_it_cost_and_what_was_never_useful(self, ada, week, clock):
        clock.advance(days=5)

        ada.cycle()
        ada.cycle()

        (summary,) = ada.told("Your week")
        assert all(words in summary.text for words in ("1 post went out", "42 likes", "about $0.09", "@noisy, 10"))
        assert "@useful" not in summary.text

    @pytest.mark.slow
    def test_a_user_who_only_publishes_gets_one_too(self, ada, bob, clock):
        ada.say("My post")
        ada.press("Publish")
        clock.advance(days=5)

        command("run_coordinator")
        run_queue("cycles")
        run_bot()

        assert ada.told("Your week") and not bob.chat.messages

    @pytest.mark.slow
    def test_it_can_be_turned_off(self, ada, week, clock):
        ada.say("/settings")
        ada.press("Turn summary off")
        clock.advance(days=5)

        ada.cycle()

        assert not ada.told("Your week")
