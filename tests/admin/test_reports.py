from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from contentbot.admin.columns import list_url
from contentbot.cron.models import Alert
from publishing.models import Draft
from tenants import users
from tenants.billing import ledger
from tenants.models import Charge, Problem, Tenant
from tenants.problems import report_problem
from tests.support.people import run_bot
from twitter.models import Source


def charge(person, dollars, *, days_ago=0, service="x", **fields):
    day = ledger.today() - timedelta(days=days_ago)
    Charge.objects.for_chat(person.id).create(day=day, service=service, item="post_read", dollars=dollars, **fields)


def test_a_new_installation_says_that_nothing_is_running(operator):
    assert operator.read("/admin/").count("Not running") == 3
    assert "Nobody has spent" in operator.read("/admin/spend/")


@pytest.mark.slow
def test_the_overview_shows_health_cycles_and_charts(ada, bob, populate, operator):
    populate(ada)

    shown = operator.get("/admin/").context

    assert [part.name for part in shown["health"] if part.is_fresh] == ["bot"]
    assert [run.chat_id for run in shown["cycles"]] == [ada.id]
    read, scores, published, spend = shown["charts"]
    assert (read.bars[-1].value, published.bars[-1].value, spend.bars[-1].percent) == ("2", "1", 100)
    assert [bar.label for bar in scores.bars if bar.percent] == ["5", "9"]


@pytest.mark.slow
def test_each_trouble_links_to_a_list_of_just_those_rows(sb, ada, bob, populate, operator):
    sb.fail("x", "POST /2/tweets", "error")
    bob.schedule("No answer")
    run_bot()
    sb.fail("x", "POST /2/tweets", "rate_limit")
    bob.schedule("Delayed")
    bob.cycle()
    populate(ada)
    Tenant.objects.create(chat_id=3003, blocked_at=timezone.now())

    troubles = operator.get("/admin/").context["troubles"]

    assert len(troubles) == 14
    for trouble in troubles:
        listed = list(operator.get(trouble.url).context["cl"].result_list)
        assert (str(len(listed)), listed) == (trouble.count, [row for row, _ in trouble.examples]), trouble.title


def test_spend_is_this_months_by_user_and_by_account(clock, ada, bob, operator):
    nasa = ada.watch("nasa")
    Tenant.objects.update(joined_at=datetime(2027, 1, 1, tzinfo=UTC))
    Charge.unscoped.all().delete()
    charge(ada, 4, source_key=nasa.id)
    charge(ada, 1, service="gemini", days_ago=9)
    charge(ada, 100, days_ago=10)
    charge(bob, 10, source_key=nasa.id)
    ada.drafts.create(source_author=nasa.id)

    everyone = operator.get("/admin/spend/").context
    (cost,) = operator.get(f"/admin/spend/{ada.id}/").context["spending"].sources

    assert everyone["totals"] == {"total": 15, "x": 14, "gemini": 1, "projected": 42}
    assert [(user.pk, spend.total) for user, spend in everyone["rows"]] == [(bob.id, 10), (ada.id, 5)]
    assert (cost.source, cost.dollars, cost.drafts) == (Source.unscoped.get(), Decimal(4), 1)


@pytest.mark.slow
def test_a_user_with_dead_keys_is_in_trouble_until_they_are_replaced(sb, ada, bob, operator, clock):
    ada.watch("nasa")
    ada.x_keys.revoked = True
    ada.cycle()
    report_problem(bob.id, "budget_warning", activity="budget_warning")

    assert operator.listed(Tenant, state="in trouble") == [ada.tenant]
    assert operator.listed(Tenant, state="working") == [bob.tenant]
    for html in (operator.read(list_url(Tenant, q="ada")), operator.page(ada.tenant), operator.read("/admin/")):
        assert "X refuses the keys" in html
        assert 'good">Working' not in html and "x_keys" not in html

    clock.advance(minutes=1)
    operator.post(f"/admin/tenants/tenant/{ada.id}/keys/", sb.x.issue_keys(ada.x).as_env())
    assert operator.listed(Tenant, state="in trouble") == []


def test_the_overview_words_an_alert_while_it_lasts(operator, clock):
    Alert.note(Alert.Kind.OVERRUN)
    assert "Cycles are overrunning" in operator.read("/admin/")

    clock.advance(hours=1)
    assert "overrunning" not in operator.read("/admin/")


def test_a_held_draft_shows_its_reason_in_the_list(ada, bob, operator, clock):
    ada.schedule("Hello")
    clock.advance(hours=3)
    run_bot()

    assert "Too late to send unasked" in operator.read(list_url(Draft))


def test_the_sidebar_leads_with_everyday_pages_and_has_one_users(operator):
    sections = operator.get("/admin/").context["available_apps"]
    names = [str(page["name"]) for section in sections for page in section["models"]]

    assert names[:4] == ["Users", "Sources", "Items", "Drafts"]
    assert len(names) == len(set(names))
    assert "Leases" in [page["name"] for page in sections[-1]["models"]]


def test_raising_a_spent_budget_ends_the_trouble_at_once(ada, bob, operator):
    ada.watch("nasa")
    charge(ada, 1000)
    ada.cycle()
    assert "The budget is used up" in operator.read(list_url(Tenant, state="in trouble"))

    operator.open_form(ada.tenant)(budget="2000")

    assert operator.listed(Tenant, state="in trouble") == []


def listed_troubles(operator):
    return [trouble.title for trouble in operator.get("/admin/").context["troubles"]]


@pytest.mark.slow
def test_a_user_is_in_trouble_for_as_long_as_a_feed_fails(sb, ada, bob, operator, clock):
    ada.run("watch", sb.web.feed("/feed", "A blog").url)
    sb.fail("web", "/feed", "error")
    clock.advance(hours=1)
    ada.cycle()

    assert operator.listed(Tenant, state="working") == [bob.tenant]
    assert "Unreadable source" in operator.read(list_url(Tenant, state="in trouble"))
    assert "A blog" in operator.page(ada.tenant)

    clock.advance(hours=2)
    ada.cycle()
    assert operator.listed(Tenant, state="in trouble") == listed_troubles(operator) == []


@pytest.mark.slow
def test_troubles_end_with_the_work_that_met_them(ada, bob, operator, clock):
    ada.watch("nasa")
    ada.x_keys.revoked = True
    ada.cycle()
    source = Source.unscoped.get()
    stall = {"kind": "stall", "reason": "source", "subject": source.pk}
    Problem.objects.for_chat(ada.id).update_or_create(**stall, defaults={"told_at": timezone.now()})
    assert {"Problems that a user has to fix", "Work that has stalled"} <= set(listed_troubles(operator))

    operator.act("pause", source)
    clock.advance(hours=1)

    assert operator.listed(Tenant, state="in trouble") == listed_troubles(operator) == []


def test_a_budget_that_its_user_raised_is_no_trouble_before_their_next_cycle(ada, bob, operator):
    for person in (ada, bob):
        person.watch("nasa")
        charge(person, 1000)
        person.cycle()

    users.set_budget(ada.tenant, "2000")

    assert operator.listed(Tenant, state="in trouble") == [bob.tenant]
