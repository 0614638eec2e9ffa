"""Every screen tells the same story, at once; and digests keep to their times."""

import re
from datetime import time
from decimal import Decimal

import pytest

from tenants import users
from tests.digests.test_digests import setting
from tests.support.accounts import Elsewhere
from tests.support.people import command, labels, run_bot


def screens(person, post):
    commands = ("/status", "/spend", "/accounts", f"/why {post.url}")
    return [person.say(command).text for command in commands]


@pytest.fixture
def nasa(ada, clock):
    account = ada.watch("nasa")
    clock.advance(seconds=5)
    return account


@pytest.mark.slow
def test_a_spent_budget_and_a_raised_one_show_with_no_cycle_between(sb, ada, bob, nasa):
    bob.watch("nasa")
    post = sb.x.post(nasa, "News")
    setting(ada, "Budget", "0")
    assert all(re.search("is used up|over budget", text) for text in screens(ada, post))
    assert "used up" not in bob.say("/status").text
    ada.cycle()

    setting(ada, "Budget", "50")

    assert not any(re.search("used up|over budget|⚠️", text) for text in screens(ada, post))


def test_the_operators_cap_is_named(sb, ada, nasa):
    ada.tenant.change(on_operator_app=True, budget_cap=Decimal(0))

    assert all("operator’s cap" in text for text in screens(ada, sb.x.post(nasa, "News")))


def test_an_account_that_waits_on_its_daily_share(sb, ada, nasa, clock):
    ada.tenant.change(budget=1)
    for number in range(10):
        sb.x.post(nasa, f"Post {number}")
    ada.cycle()
    clock.advance(minutes=1)

    assert all("its share" in text for text in screens(ada, sb.x.post(nasa, "More")))
    assert "⏳ @nasa · 6+" in labels(ada.say("/accounts"))


def test_a_paused_user(sb, ada, nasa):
    ada.schedule("Later", at="in 2h")
    ada.say("/pause")

    assert all("/resume" in text for text in [*screens(ada, sb.x.post(nasa, "News")), ada.say("/queue").text])


def test_the_account_that_is_held_up_is_named(sb, ada, bob, clock):
    Elsewhere(ada, ["mastodon"])
    sb.fail("mastodon", "POST /api/v1/statuses", "rate_limit")
    ada.schedule("Hello", options=("--to", "mastodon"))
    run_bot()

    assert all(re.search("held up. @ada.* on Mastodon:", ada.say(screen).text) for screen in ("/status", "/queue"))
    assert "held up" not in bob.say("/queue").text


def test_add_user_knows_of_an_account_that_is_posted_to_by_hand(sb, bob):
    assert "nothing can be published" in command("add_user", 3003)
    command("connect", 3003, "x_by_hand", stdin="HANDLE=cy")

    assert "published" not in command("add_user", 3003)


def test_a_suspended_account(sb, ada, nasa):
    post = sb.x.post(nasa, "News")
    nasa.suspended = True
    ada.cycle()

    status, _, accounts, why = screens(ada, post)

    assert all("suspended" in text for text in (status, accounts, why))


def test_a_renamed_bluesky_account_and_what_free_sources_cost(sb, ada, clock):
    author = sb.bluesky.add_user("old.bsky.social")
    ada.run("watch", "@old.bsky.social")
    author.handle = "new.bsky.social"
    clock.advance(minutes=1)
    post = sb.bluesky.post(author, "News [score 8]")

    ada.cycle()

    assert "old.bsky" not in ada.last.text and "@new.bsky.social · 6+" in labels(ada.say("/accounts"))
    assert "in your digest" in ada.say(f"/why {post.url}").text
    assert "By source" not in ada.say("/spend").text


@pytest.mark.slow
def test_a_lowered_threshold_brings_back_recent_misses(sb, ada, nasa, clock):
    old = sb.x.post(nasa, "Old [score 5]")
    ada.cycle()
    clock.advance(days=4)
    recent, _ = sb.x.post(nasa, "Recent [score 5]"), sb.x.post(nasa, "Dull [score 3]")
    ada.cycle()

    setting(ada, "Threshold", "5")

    assert "next digest" in ada.say(f"/why {recent.url}").text and "at the time" in ada.say(f"/why {old.url}").text
    ada.cycle()
    assert [digest.links for digest in ada.digests] == [[recent.url]]


@pytest.mark.slow
def test_a_post_made_before_a_digest_time_is_in_that_digest(sb, ada, bob, nasa, clock):
    feed = sb.web.feed("/feed", "Blog")
    for person in (ada, bob):
        person.run("watch", feed.url)
    users.set_digest_times(ada.tenant, [time(11)])
    clock.advance(minutes=50)
    ada.cycle()
    clock.advance(minutes=5)
    bob.cycle()
    sb.x.post(nasa, "Post [score 8]")
    feed.add("Article [score 8]")
    clock.advance(minutes=10)

    ada.cycle()
    sb.x.post(nasa, "After [score 8]")
    clock.advance(minutes=15)
    ada.cycle()

    (digest,) = ada.digests
    assert "Post" in digest.text and "Article" in digest.text


def test_quiet_hours_hold_a_digest_that_an_outage_delayed(sb, ada, nasa, wait):
    users.set_quiet_hours(ada.tenant, (time(10, 5), time(12)))
    post = sb.x.post(nasa, "News [score 8]")
    sb.fail("telegram", "sendMessage", "rate_limit", seconds=600)
    ada.cycle()

    wait(minutes=11)
    ada.cycle()
    assert not ada.digests

    wait(hours=2)
    ada.cycle()
    assert [digest.links for digest in ada.digests] == [[post.url]]


@pytest.mark.parametrize("step", [1, -1])
def test_a_digest_time_in_quiet_hours_is_questioned(ada, step):
    first, second = [("Digest times", "9:00, 23:00"), ("Quiet hours", "22:00-7:00")][::step]

    assert "⚠️" not in setting(ada, *first).text
    assert "digest at 23:00 falls in your quiet hours, and would wait until 07:00" in setting(ada, *second).text


def test_an_unscored_digest_opens_with_the_newest_and_says_each_thing_once(sb, ada, clock):
    ada.tenant.change(model_choice="none")
    feed = sb.web.feed("/feed", "Blog")
    ada.run("watch", feed.url)
    for title, text in [("Oldest", "Oldestness is a word"), ("We have lan…", "We have landed")]:
        clock.advance(minutes=1)
        feed.add(title, text)

    ada.cycle()

    assert re.findall("We have|Oldest", ada.last.text) == ["We have", "Oldest"]
    assert "Oldestness is a word" in ada.press("2").text
