from decimal import Decimal

import pytest
from django.core.management import CommandError

from tenants.billing import ledger
from tests.support.marks import slow
from tests.support.media_samples import jpeg, mp4
from tests.support.people import Person, labels, run_bot


def spent(person, service):
    return ledger.total(ledger.this_month(person.id).filter(service=service))


def chatter(sb, accounts, each):
    for account in accounts:
        for number in range(each):
            sb.x.post(account, f"Post {number} [score 2]")


@pytest.fixture
def accounts(sb, ada, clock):
    """Twelve watched accounts, whose look-ups have cost $0.12."""
    accounts = [sb.x.add_user(f"account{number}") for number in range(12)]
    ada.run("watch", *(account.handle for account in accounts))
    return accounts


def set_budget(person, dollars):
    person.say("/spend")
    person.press("Change budget")
    person.say(dollars)


@pytest.mark.slow
@pytest.mark.parametrize("on_operator_app", [*slow(False), True])
def test_the_ledger_agrees_with_the_bill_on_a_mixed_workload(sb, ada, bob, clock, tmp_path, on_operator_app):
    if on_operator_app:
        ada.say("/settings")
        ada.press("X")
        ada.press("Sign in with X")
        ada.say(sb.x.authorize(ada.chat.button("Open X")[1].url, ada.x))
    nasa, esa = ada.watch("nasa", "--auto-approve"), sb.x.add_user("esa")
    bob.watch("nasa")
    old = sb.x.post(esa, "Two", reply_to=sb.x.post(esa, "One"))
    (tmp_path / "picture").write_bytes(jpeg())
    (tmp_path / "video").write_bytes(mp4())
    for day in range(2):
        clock.advance(seconds=5)
        ada.watch("esa")
        post = sb.x.post(nasa, "News [score 8]", photo=True)
        sb.x.post(esa, "Three [score 7]", reply_to=old)
        clock.advance(minutes=31)
        for person in (ada, bob):
            person.cycle()
        ada.press("1 Review")
        ada.press("Publish")
        ada.say(sb.x.post(bob.x, f"Unwatched {day}").url)
        ada.schedule(f"Picture {day}", f"example.com {day}", options=["--media", tmp_path / "picture", "--alt", "Teal"])
        ada.schedule(f"Video {day}", options=["--media", tmp_path / "video", "--quote", post.url])
        run_bot()
        ada.press("Take down")
        ada.press("Yes")
        ada.say("/voice")
        ada.press("Build")
        clock.advance(days=6)
    ada.cycle()

    assert ada.told("Your week") and sb.x.bill(ada.x) > 1
    for person in (ada, bob):
        assert spent(person, "x") == sb.x.bill(person.x)
        assert spent(person, "gemini") == pytest.approx(sb.gemini.bill(person.gemini_key), abs=Decimal("0.000001"))


@pytest.mark.slow
def test_parallel_polling_cannot_overshoot_and_catches_up_when_there_is_budget(sb, ada, bob, accounts):
    set_budget(ada, "0.50")
    chatter(sb, accounts, each=9)
    for _ in range(3):
        ada.cycle()
    assert Decimal("0.44") < sb.x.bill(ada.x) + sb.gemini.bill(ada.gemini_key) <= Decimal("0.50")
    assert len(ada.told("is used up")) == 1 and bob.chat.messages == []

    set_budget(ada, "50")
    ada.cycle()

    assert len(sb.x.reads(ada.x)) == 108 and ada.told("There is budget again")


@pytest.mark.slow
def test_the_warning_comes_once_at_80_percent(sb, ada, accounts):
    set_budget(ada, "0.60")
    chatter(sb, accounts, each=5)
    ada.cycle()
    assert not ada.told("used 80%")

    chatter(sb, accounts, each=1)
    for _ in range(3):
        ada.cycle()

    assert len(ada.told("used 80%")) == 1


@pytest.mark.slow
def test_scheduled_posts_still_go_out_at_the_limit_and_within_it(sb, ada, accounts, clock):
    set_budget(ada, "0.60")
    source = sb.x.post(sb.x.add_user("nasa"), "We landed")
    ada.schedule("Well done", at="in 25h", options=["--quote", source.url])
    chatter(sb, accounts, each=9)
    for _ in range(3):
        ada.cycle()
    assert ada.told("is used up")
    sb.fail("x", "POST /2/tweets$", "lose_reply")

    for minutes in (25 * 60 + 1, 15):
        clock.advance(minutes=minutes)
        ada.cycle()

    assert ada.told("Published") and sb.x.bill(ada.x) <= Decimal("0.60")


def test_a_new_month_starts_watching_again(sb, ada, accounts, clock):
    set_budget(ada, "0.12")
    post = sb.x.post(accounts[0], "News [score 8]")
    ada.cycle()
    assert "over budget" in ada.say(f"/why {post.url}").text

    clock.advance(days=20)
    ada.cycle()

    assert ada.digests


def test_a_noisy_account_gets_a_days_share_and_the_others_are_still_read(sb, ada, accounts, clock):
    set_budget(ada, "5")
    chatter(sb, accounts[:1], each=100)
    ada.cycle()
    sb.x.post(accounts[1], "News [score 8]")
    ada.cycle()
    read_today = len(sb.x.reads(ada.x))
    assert read_today <= 30 and ada.digests

    clock.advance(days=1)
    ada.cycle()

    assert len(sb.x.reads(ada.x)) > read_today + 20


def test_the_operators_cap_binds_only_users_on_the_operators_app(sb, ada, settings):
    settings.OPERATOR_APP_BUDGET_CAP = Decimal(5)
    settings.SIGNUP = "open"
    guest = Person(sb, 3003, "guest")
    guest.say("/start")
    guest.chat.press_data("connect:x")
    run_bot()
    guest.press("Sign in with X")
    guest.say(sb.x.authorize(guest.chat.button("Open X")[1].url, guest.x))
    set_budget(guest, "500")

    assert "$5.00 a month (the operator’s cap)" in guest.say("/settings").text
    assert "$50.00 a month\n" in ada.say("/settings").text


def test_the_operators_cap_also_binds_what_the_user_asks_for(sb, ada, clock, tmp_path):
    ada.tenant.change(on_operator_app=True, budget_cap=Decimal("0.41"))
    for at in ("in 1h", "in 2h", "in 30 days"):
        ada.schedule(f"{at} example.com", at=at)
    (tmp_path / "posts.csv").write_text("text,time\na.com,2027-03-20 09:00\nb.com,2027-03-21 09:00")

    for arguments in (
        ["add_draft", "--text", "One more", "--at", "now"],
        ["import_drafts", tmp_path / "posts.csv"],
        ["watch", *(f"account{number}" for number in range(50))],
    ):
        with pytest.raises(CommandError, match=r"past the \$0.41 a month"):
            ada.run(*arguments)

    assert ada.drafts.count() == 3


@pytest.mark.parametrize(("cap", "goes_out"), [("0.21", True), ("0.10", False)])
def test_what_is_said_of_scheduled_posts_under_a_lowered_cap_comes_true(sb, ada, clock, settings, cap, goes_out):
    ada.watch("nasa")
    settings.X_APP_KEY, settings.X_APP_SECRET = ada.x_keys.api_key, ada.x_keys.api_secret
    ada.tenant.change(on_operator_app=True)
    ada.schedule("Read example.com", at="in 1h")
    ada.tenant.change(budget_cap=spent(ada, "x") + Decimal(cap))
    ada.cycle()
    assert bool(ada.told("Scheduled posts still go out")) == goes_out
    assert bool(ada.told("more than the operator’s cap leaves")) != goes_out

    clock.advance(minutes=61)
    ada.cycle()

    assert bool(ada.posted) == goes_out


@pytest.mark.slow
def test_a_user_who_only_publishes_is_warned_too(ada):
    set_budget(ada, "0.45")
    for number in range(3):
        ada.schedule(f"{number} example.com")
        run_bot()

    assert len(ada.posted) == 3 and len(ada.told("used 80%")) == 1


def test_spend_shows_the_month_the_projection_and_each_account_against_its_drafts(sb, ada, clock):
    ada.tenant.change(joined_at=ada.tenant.joined_at.replace(year=2020))
    chatter(sb, [ada.watch("noisy")], each=20)
    sb.x.post(ada.watch("useful"), "News [score 8]")
    ada.cycle()
    assert "Publish · $0.20" in labels(ada.press("1 Draft"))

    report = ada.say("/spend").text

    assert "@noisy: $0.11, 0 drafts\n@useful: $0.015, 1 draft\n" in report and "estimates" in report
    total = spent(ada, "x") + spent(ada, "gemini")
    assert f"will cost ${total / 10 * 28:.3f}".rstrip("0") in report
