import pytest

from contentbot.admin.columns import list_url, page_url
from contentbot.cron.models import CycleRun
from publishing.models import Attempt, Draft
from tenants.models import Tenant
from tenants.runtime import leases
from tests.support.people import run_bot
from twitter.models import Item, Source
from twitter.watchlist import watching


@pytest.mark.slow
def test_running_a_cycle_serves_only_the_selected_user(ada, bob, operator):
    ada.schedule("Ada's")
    bob.schedule("Bob's")

    assert "Ran the cycle" in operator.act("run_cycle", ada.tenant)

    assert (ada.posted, bob.posted) == (["Ada's"], [])
    assert ada.told("Published")


def test_a_cycle_that_is_busy_or_fails_says_so(sb, ada, bob, operator):
    bob.watch("nasa")
    sb.fail("x", "/tweets", "error", times=None)

    with leases.holding(f"cycle:{ada.id}", seconds=60):
        said = operator.act("run_cycle", ada.tenant, bob.tenant)

    assert "already running" in said
    assert "poll:" in said
    assert "Ran the cycle" not in said


@pytest.mark.slow
def test_pausing_or_disabling_stops_publishing_and_tells_the_user(ada, bob, operator):
    for stop, start, words in (("pause", "resume", "Paused"), ("disable", "enable", "turned off")):
        ada.schedule(stop)
        operator.act(stop, ada.tenant)
        run_bot()
        assert stop not in ada.posted
        assert words in ada.last.text
        assert bob.tenant.is_working

        operator.act(start, ada.tenant)
        run_bot()
        assert stop in ada.posted


def test_an_account_can_be_paused_and_resumed_but_not_brought_back_once_removed(ada, bob, operator):
    ada.watch("nasa")
    bob.watch("nasa")
    adas, bobs = Source.unscoped.order_by("chat_id")
    watching.remove(bobs)

    operator.act("pause", adas)
    assert operator.listed(Source, state="paused") == [adas]

    assert "only they can" in operator.act("resume", adas, bobs)
    assert operator.listed(Source, state="watched") == [adas]


def test_rescoring_asks_the_model_again_and_announces_nothing_twice(sb, ada, bob, operator):
    bob.watch("nasa")
    sb.x.post(ada.watch("nasa"), "Launch [score 9]")
    ada.cycle()
    bob.cycle()

    operator.act("rescore", Item.objects.for_chat(ada.id).get())

    assert (ada.cycle()["score"]["count"], bob.cycle()["score"]["count"]) == (1, 0)
    assert len(ada.digests) == 1


def test_retry_ends_the_wait_of_a_draft_that_provably_did_not_go_out(sb, ada, bob, operator):
    sb.fail("x", "POST /2/tweets", "rate_limit", seconds=900)
    draft = ada.schedule("Hello")
    run_bot()
    run_bot()
    assert ada.posted == []

    operator.act("retry", draft)
    run_bot()

    assert ada.posted == ["Hello"]


@pytest.mark.slow
def test_retry_never_resends_an_unknown_outcome(sb, ada, bob, operator, clock):
    sb.fail("x", "POST /2/tweets", "error")
    draft = ada.schedule("Hello")

    for _ in range(4):
        run_bot()
        assert "may already be on X" in operator.act("retry", draft)
        clock.advance(minutes=4)

    assert ada.drafts.get().status == Draft.Status.HELD
    assert (ada.posted, Attempt.unscoped.get().may_resend) == ([], False)

    operator.act("ask_again", draft)
    run_bot()
    assert len(ada.told("whether this went out")) == 2
    assert ada.posted == []


def test_retry_gives_no_consent_and_brings_nothing_forward(ada, bob, operator, clock):
    ada.schedule("Too late")
    clock.advance(hours=3)
    ada.schedule("Published")
    ada.schedule("Tomorrow", at="in 24h")
    ada.run("add_draft", "--text", "Never approved")
    run_bot()
    before = list(ada.deliveries.values())

    assert operator.act("retry", *ada.drafts).count("not waiting to be tried again") == 4
    run_bot()

    assert list(ada.deliveries.values()) == before
    assert ada.posted == ["Published"]


def test_actions_need_the_models_change_permission(ada, bob, staff):
    viewer, editor = staff("view_tenant"), staff("change_tenant")

    viewer.act("run_cycle", ada.tenant)
    assert not CycleRun.unscoped.exists()
    assert "Run cycle now" not in viewer.page(ada.tenant)

    editor.act("run_cycle", ada.tenant)
    assert CycleRun.unscoped.exists()
    assert "Ran the cycle" in editor.read(page_url(Tenant, ada.id).replace("change", "history"))


def test_too_large_a_selection_does_nothing(ada, bob, operator):
    Tenant.objects.bulk_create(Tenant(chat_id=number) for number in range(100))

    selection = {"action": "disable", "index": 0, "select_across": 1, "_selected_action": ada.id}
    response = operator.post(list_url(Tenant), selection, follow=True)

    assert "at most 100" in response.text
    assert not Tenant.objects.filter(is_active=False).exists()


def test_running_a_cycle_shows_its_steps(sb, ada, bob, operator, clock):
    assert "use Add sources" in operator.act("run_cycle", ada.tenant)
    source = ada.watch("nasa")
    clock.advance(seconds=2)
    sb.x.post(source, "Launch")

    said = operator.act("run_cycle", ada.tenant)

    assert "Poll: 1 · " in said and f'href="{page_url(CycleRun, CycleRun.unscoped.latest("pk").pk)}"' in said
    assert "<td>Publish drafts" in operator.page(ada.tenant)


@pytest.mark.slow
def test_an_action_that_would_do_nothing_says_why_and_what_to_do(sb, ada, bob, operator):
    sb.x.post(ada.watch("nasa"), "Launch")
    ada.cycle()
    draft, account, item = ada.schedule("Later", at="in 2h"), Source.unscoped.get(), Item.unscoped.get()
    watching.pause(account)
    assert "Resume the source first" in operator.act("rescore", item)
    assert "already paused" in operator.act("pause", account)
    assert "by itself" in operator.act("ask_again", draft)
    assert "Not paused" in operator.act("resume", ada.tenant)

    operator.act("pause", ada.tenant)
    for action, row in (("run_cycle", ada.tenant), ("enable", ada.tenant), ("retry", draft), ("rescore", item)):
        assert "use Resume" in operator.act(action, row), action
    assert "use Disable" in operator.act("pause", ada.tenant)
    assert "use Resume" in operator.act("resume", account)

    operator.act("disable", ada.tenant)
    assert "use Enable" in operator.act("resume", ada.tenant)
    assert CycleRun.unscoped.count() == 1
