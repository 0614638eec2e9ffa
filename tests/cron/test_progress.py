"""Stop means stop, nothing stalls in silence, and no model bill runs away."""

import logging
from datetime import time
from decimal import Decimal

import pytest

from contentbot.cron import coordinator
from contentbot.sandbox.gemini.service import IMAGE_PRICE
from tenants import users
from tenants.billing import ledger
from tenants.erasing import erase
from tenants.models import Charge
from tenants.runtime import db_pool
from tests.models.test_models import use_server
from tests.ranking.test_scoring import batches, scores
from tests.support.people import command, do, labels, run_bot
from twitter.watchlist import watching

TIMELINE = r"GET /2/users/\d+/tweets"
STOPS = {"disable": users.disable, "pause": users.pause, "erase": erase}


def during_first(sb, service, act):
    """Act while the service is answering its next request."""
    acts = [act]

    def hook(request, phase):
        if phase == "before" and request.service == service and acts:
            with db_pool.database():
                acts.pop()()

    sb.requests.clear()
    sb.on_request = hook


def post_many(sb, account, count, text="[score 8]"):
    return [sb.x.post(account, f"Post {number} {text}") for number in range(count)]


def source(person, handle):
    return watching.sources_of(person.id).get(handle=handle)


def spent(person):
    return ledger.total(ledger.this_month(person.id).exclude(service="x"))


def cycles(person, clock, hours):
    for _ in range(hours):
        person.cycle()
        clock.advance(hours=1)


class TestStopping:
    @pytest.mark.parametrize("stop", STOPS)
    @pytest.mark.parametrize("service", ["x", "gemini"])
    def test_nothing_follows_a_stop_in_mid_cycle(self, sb, ada, bob, settings, caplog, stop, service):
        settings.POLL_THREADS = 1
        for handle in ("one", "two", "three"):
            post_many(sb, ada.watch(handle, "--auto-approve"), 8)
        during_first(sb, service, lambda: STOPS[stop](ada.tenant))

        steps = ada.cycle()

        assert len(sb.calls(service)) == 1 and len(sb.gemini.prompts) == (service == "gemini")
        assert not ada.chat.messages and not any(step["error"] for step in steps.values())
        assert not [record for record in caplog.records if record.levelno >= logging.ERROR]

    def test_erasing_in_mid_job_raises_nothing(self, sb, ada, caplog):
        ada.say("Hello")
        ada.press("Rewrite")
        sb.gemini.script("Not JSON")
        during_first(sb, "gemini", lambda: erase(ada.tenant))

        ada.press("Shorter")

        assert len(sb.gemini.prompts) == 1 and not Charge.unscoped.exists() and "Traceback" not in caplog.text

    def test_a_disabled_users_jobs_buy_nothing_more(self, sb, ada, bob):
        ada.say("Hello")
        ada.press("Rewrite")
        sb.gemini.script("Not JSON")
        sb.x.add_user("nasa")
        during_first(sb, "gemini", lambda: users.disable(ada.tenant))

        ada.chat.press("Shorter")
        ada.say("/watch @nasa")

        assert len(sb.gemini.prompts) == 1 and not sb.calls("x") and "turned off" in ada.last.text
        assert "nasa" in bob.say("/watch @nasa").text

    @pytest.mark.slow
    @pytest.mark.parametrize("stage", ["thread", "score", "draft", "digest", "delivery"])
    def test_waiting_items_obey_mute(self, sb, ada, bob, clock, stage):
        nasa = ada.watch("nasa", "--auto-approve")
        bob.watch("nasa")
        post = sb.x.post(nasa, "News [score 8]")
        if stage == "thread":
            sb.x.post(nasa, "More", reply_to=post)
        if stage in ("score", "draft"):
            sb.fail("gemini", "", "error", skip=stage == "draft")
        if stage in ("draft", "digest"):
            users.set_digest_times(ada.tenant, [time(11)])
        sb.fail("telegram", "sendMessage", "rate_limit", seconds=600, times=int(stage == "delivery"))
        ada.cycle()

        watching.pause(source(ada, "nasa"))
        sb.requests.clear()
        clock.advance(hours=2)
        ada.cycle()

        assert not ada.chat.messages and not sb.calls("gemini") and not sb.calls("x")
        assert "you muted or removed @nasa" in ada.say(f"/why {post.url}").text
        bob.cycle()
        assert bob.digests

    def test_an_unsent_digest_obeys_a_raised_threshold_and_missed_obeys_remove(self, sb, ada, wait):
        nasa = ada.watch("nasa")
        good, _ = sb.x.post(nasa, "Good [score 7]"), sb.x.post(nasa, "Best [score 9]")
        sb.fail("telegram", "sendMessage", "rate_limit", seconds=600)
        ada.cycle()

        watching.set_default_threshold(ada.tenant, 8)
        wait(minutes=11)

        assert "Best" in ada.last.text and "Good" not in ada.last.text
        assert "below the threshold" in ada.say(f"/why {good.url}").text and "Good" in ada.say("/missed").text
        watching.remove(source(ada, "nasa"))
        assert "Good" not in ada.say("/missed").text

    def test_changes_made_while_the_model_thinks_count(self, sb, ada):
        sb.x.post(ada.watch("esa"), "Fair [score 7]")
        post_many(sb, ada.watch("nasa"), 30)
        nasa, esa = source(ada, "nasa"), source(ada, "esa")
        during_first(sb, "gemini", lambda: (watching.pause(nasa), watching.configure(esa, "threshold", 8)))

        ada.cycle()

        assert len(batches(sb)) == 1 and not ada.digests


class TestStalls:
    @pytest.mark.slow
    @pytest.mark.parametrize("fault", ["lose_reply", "garbage", "rate_limit"])
    def test_scoring_is_told_once_and_paid_reading_waits(self, sb, ada, bob, clock, fault):
        nasa = ada.watch("nasa")
        sb.x.post(nasa, "First [score 8]")
        sb.fail("gemini", "", fault, times=None)
        cycles(ada, clock, 3)
        assert not ada.chat.messages
        later = sb.x.post(nasa, "Later [score 8]")
        cycles(ada, clock, 3)
        (told,) = ada.chat.messages
        assert "Scoring has not moved" in told.text and "Gemini" in told.text and len(sb.x.reads(ada.x)) == 1
        assert "nothing can be scored" in ada.say(f"/why {later.url}").text

        sb.heal()
        cycles(ada, clock, 2)

        assert scores(ada) == [8, 8] and len(ada.told("moving again")) == 1 and not bob.chat.messages

    @pytest.mark.slow
    def test_many_sources_are_one_message(self, sb, ada, clock):
        ada.run("watch", *(sb.x.add_user(f"account{number}").handle for number in range(12)))
        sb.fail("x", TIMELINE, "error", times=None)
        cycles(ada, clock, 5)
        sb.heal()
        cycles(ada, clock, 2)

        stalled, moving = (message.text for message in ada.chat.messages)
        assert "and 7 more has not moved" in stalled and "X is having trouble" in stalled
        assert "and 7 more is moving again" in moving

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("step", "words"),
        [("poll", "Reading Blog"), ("make_digest", "Your digest"), ("check_videos", "Making 1 video")],
    )
    def test_a_step_that_crashes_is_told(self, sb, ada, clock, monkeypatch, step, words):
        feed = sb.web.feed("/feed", "Blog")
        ada.run("watch", feed.url)
        feed.add("News [score 8]")
        if step == "check_videos":
            ada.run("add_video", "--script", "Hello", "--at", "in 9h")
        monkeypatch.setattr(f"contentbot.cron.cycle.{step}", lambda *_: 1 / 0)

        cycles(ada, clock, 5)

        (told,) = ada.told("has not moved")
        assert words in told.text and "ZeroDivisionError" in told.text

    def test_a_user_who_is_never_reached_is_told(self, ada, bob, clock):
        ada.watch("nasa")
        ada.schedule("Hello", at="in 30m")
        for _ in range(6):
            clock.advance(hours=1)
            command("run_coordinator")
        coordinator.run_users(ada.id)
        run_bot()

        (told,) = ada.told("has not moved")
        assert all(words in told.text for words in ("Reading @nasa", "Publishing 1 draft", "operator"))
        assert ada.told("Reading @nasa is moving again") and not bob.chat.messages

    @pytest.mark.slow
    def test_chosen_waits_and_known_troubles_are_not_stalls(self, sb, ada, bob, clock):
        users.set_digest_times(ada.tenant, [time(23)])
        sb.x.post(ada.watch("nasa"), "News [score 8]")
        ada.watch("gone").suspended = True
        bob.watch("nasa")
        bob.tenant.change(budget=0)

        for _ in range(5):
            bob.cycle()
            cycles(ada, clock, 1)

        assert len(ada.chat.messages) == len(ada.told("can’t read")) == 1
        assert len(bob.chat.messages) == len(bob.told("used up")) == 1

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("trouble", "words"),
        [
            (lambda gemini, key: gemini.cap_spending(key), "monthly spending cap"),
            (lambda gemini, key: gemini.deplete_credits(key), "credits are depleted"),
            (lambda gemini, key: gemini.deplete_credits(key, 402), "credits are depleted"),
            (lambda gemini, key: gemini.deny(key), "denied access"),
            (lambda gemini, key: gemini.suspend(key), "has been suspended"),
        ],
    )
    def test_googles_reason_is_told_at_once_and_only_once(self, sb, ada, clock, trouble, words):
        nasa = ada.watch("nasa")
        sb.x.post(nasa, "News [score 8]")
        trouble(sb.gemini, ada.gemini_key)
        ada.cycle()
        assert words in ada.last.text and ada.gemini_key not in ada.last.text

        sb.x.post(nasa, "More")
        cycles(ada, clock, 5)

        assert len(ada.chat.messages) == len(sb.x.reads(ada.x)) == 1

    @pytest.mark.parametrize("fault", ["error", (400, {"error": {"code": 400, "message": "Not now"}})])
    def test_an_automatic_draft_outlasts_a_failure_and_a_short_deadline(self, sb, ada, settings, fault):
        settings.CYCLE_SECONDS = 15
        sb.x.post(ada.watch("nasa", "--auto-approve"), "News [score 8]")
        sb.fail("gemini", "", fault, skip=1)
        assert ada.cycle()["auto_approve"]["status"] == "failed"

        assert ada.cycle()["auto_approve"]["count"] == ada.drafts.count() == 1
        assert "responseJsonSchema" in sb.gemini.prompts[-1].config


class TestBills:
    @pytest.mark.slow
    def test_a_bad_post_costs_one_request_of_its_own_however_often_scoring_is_cut_off(self, sb, ada):
        post_many(sb, ada.watch("nasa"), 20, "[truncate]")
        for _ in range(4):
            sb.heal()
            sb.fail("gemini", "", "error", skip=6, times=None)
            ada.cycle()

        assert [len(batch.data) for batch in batches(sb)] == [20] + [1] * 20
        assert sum(int(digest.text.split()[0]) for digest in ada.digests) == 20

    @pytest.mark.slow
    @pytest.mark.parametrize("flavour", ["gemini", "openrouter", "ollama"])
    def test_only_a_free_model_works_unasked_past_the_budget(self, sb, ada, flavour):
        if flavour != "gemini":
            use_server(sb, ada, flavour)
        feed = sb.web.feed("/feed", "Blog")
        ada.run("watch", feed.url, "--auto-approve")
        ada.tenant.change(budget=0)
        for number in range(3):
            feed.add(f"News {number} [score 8]")
        before = spent(ada)

        ada.cycle()

        is_free = flavour == "ollama"
        assert spent(ada) == before and ada.drafts.count() == 3 * is_free
        assert ("budget is used up" in ada.digests[0].text) != is_free
        assert is_free or "simulated take" in ada.press("1 Draft", ada.digests[0]).text

    @pytest.mark.parametrize("service", ["gemini", "openai"])
    def test_a_lost_answer_is_metered_and_a_refusal_is_not(self, sb, ada, service):
        if service == "openai":
            use_server(sb, ada, "openrouter")
        sb.x.post(ada.watch("nasa"), "News [score 8]")
        for fault, is_metered in [("error", False), ("lose_reply", True), ("garbage_after", True)]:
            before = spent(ada)
            sb.fail(service, "", fault)
            ada.cycle()
            assert (Decimal(0) < spent(ada) - before < Decimal("0.02")) == is_metered

    @pytest.mark.slow
    def test_a_picture_is_priced_and_a_free_key_is_told_that_it_cannot_draw(self, sb, ada, bob):
        bob.run("add_user", stdin=f"GEMINI_API_KEY={sb.gemini.issue_key(is_free=True)}")
        for person in (ada, bob):
            assert "Add image · $0.034" in labels(do(person, ">Hello", "More"))
            person.press("Add image")
            person.say("A cat")

        assert spent(ada) == sb.gemini.bill(ada.gemini_key) == IMAGE_PRICE
        assert "needs billing" in bob.last.text and "Today" not in bob.last.text and not spent(bob)
