import pytest
from django_q.models import Task

from contentbot.cron.models import CycleRun
from tests.support.people import run_bot
from twitter.models import Item

TIMELINE = r"GET /2/users/\d+/tweets"


def test_a_rate_limit_is_waited_out_in_silence(sb, ada, clock):
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    sb.fail("x", TIMELINE, "rate_limit", seconds=1200)
    ada.cycle()
    clock.advance(minutes=15)
    ada.cycle()
    assert (len(sb.calls("x", TIMELINE)), ada.chat.messages) == (1, [])

    clock.advance(minutes=15)
    ada.cycle()

    assert len(ada.digests) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cause", "fix"),
    [
        ("no_credits", "Add some"),
        ("spend_capped", "Raise it"),
        ("usage_capped", "billing month"),
        ("revoked", "Connect X again"),
    ],
)
def test_trouble_with_the_users_keys_is_told_once_and_watching_catches_up(sb, ada, bob, cause, fix):
    bob.watch("nasa")
    ada.watch("esa")
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    setattr(ada.x_keys, cause, True)
    for person in (ada, ada, bob):
        person.cycle()
    assert len(ada.chat.messages) == len(ada.told(fix)) == len(bob.digests) == 1

    setattr(ada.x_keys, cause, False)
    ada.cycle()

    assert len(ada.digests) == len(ada.told("X works again")) == 1


def test_a_refusal_that_is_not_understood_is_told_once_too(sb, ada):
    ada.watch("nasa")
    sb.fail("x", TIMELINE, (403, {"title": "Unsupported Authentication"}), times=2)

    for _ in range(3):
        ada.cycle()

    assert len(ada.told("Unsupported Authentication")) == len(ada.told("X works again")) == 1


@pytest.mark.parametrize("cause", ["suspended", "protected", "deleted"])
def test_an_unreadable_account_is_told_once_and_caught_up_when_it_returns(sb, ada, cause):
    nasa = ada.watch("nasa")
    sb.x.post(nasa, "From nasa [score 8]")
    sb.x.post(ada.watch("esa"), "From esa [score 8]")
    setattr(nasa, cause, True)
    ada.cycle()
    ada.cycle()
    (told,) = ada.told("can’t read @nasa")
    assert cause in told.text and ada.told("From esa")

    setattr(nasa, cause, False)
    ada.cycle()

    assert ada.told("From nasa") and ada.told("read @nasa again")


def test_digests_survive_a_telegram_outage_in_order(sb, ada, clock):
    nasa = ada.watch("nasa")
    with sb.offline("telegram"):
        for text in ("First", "Second"):
            sb.x.post(nasa, f"{text} [score 8]")
            ada.cycle()
    clock.advance(minutes=2)

    run_bot()

    assert ["First" in digest.text for digest in ada.digests] == [True, False]


def test_retry_after_is_obeyed(sb, ada, clock):
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    sb.fail("telegram", "sendMessage", "rate_limit", seconds=600)
    ada.cycle()
    clock.advance(seconds=500)
    run_bot()
    assert len(sb.calls("telegram", "sendMessage")) == 1

    clock.advance(seconds=101)
    run_bot()

    assert len(ada.digests) == 1


@pytest.mark.slow
def test_the_fullest_page_fits_one_message(sb, ada, settings):
    settings.DIGEST_PAGE_SIZE = 10
    accounts = [sb.x.add_user(f"{number}".rjust(15, "a"), name="😀" * 50) for number in range(6)]
    ada.run("watch", *(account.handle for account in accounts), "--auto-approve")
    for number in range(60):
        sb.x.post(accounts[number % 6], "<😀&> " * 400 + f"[story {number // 6}]")
    sb.gemini.tamper = lambda verdicts, _: [{**verdict, "score": 10, "reason": "😀" * 300} for verdict in verdicts]

    ada.cycle()

    (digest,) = ada.chat.messages
    assert len(digest.links) == 60 and digest.text.count("Draft:") == 10


def test_a_user_who_blocks_the_bot_costs_nothing_until_they_return(sb, ada, clock):
    nasa = ada.watch("nasa")
    sb.x.post(nasa, "Before [score 8]")
    ada.chat.blocked = True
    ada.cycle()
    bill = sb.x.bill(ada.x)
    sb.x.post(nasa, "Meanwhile [score 8]")
    ada.schedule("Held")
    clock.advance(minutes=15)
    ada.cycle()
    assert (sb.x.bill(ada.x), ada.posted) == (bill, [])

    ada.chat.unblock()
    run_bot()
    sb.x.post(nasa, "After [score 8]")
    ada.cycle()

    assert [len(ada.told(text)) for text in ("Before", "Meanwhile", "After")] == [1, 0, 1]
    assert ada.posted == ["Held"]


def test_old_text_and_records_go_but_a_live_draft_keeps_its_source(sb, ada, clock):
    nasa = ada.watch("nasa")
    needed, _ = sb.x.post(nasa, "Needed [score 9]"), sb.x.post(nasa, "Not needed [score 8]")
    ada.cycle()
    ada.run("add_draft", "--text", "My take", "--quote", needed.url)
    now = CycleRun.unscoped.get().started_at
    Task.objects.create(id="0" * 32, name="failed", func="any", started=now, stopped=now, success=False)
    clock.advance(days=13)
    ada.cycle()
    assert Item.unscoped.exclude(text="").count() == 2

    clock.advance(days=2)
    ada.cycle()

    assert list(Item.unscoped.values_list("text", flat=True)) == ["", ""]
    assert ada.drafts.get().source_text == "Needed [score 9]"
    assert not Task.objects.exists() and not CycleRun.unscoped.filter(started_at=now)
    ada.press("2 Draft")
    assert ada.drafts.last().source_text == "Not needed [score 8]"
