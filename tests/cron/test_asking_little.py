"""A large cycle is bound by the queries of each job, and one user's by the requests that wait for each other."""

import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from contentbot.bot.outbox.notices import deliver_for_a_while
from contentbot.cron import agenda
from contentbot.cron.cycle import run_cycle
from contentbot.cron.due import due_lines, publish_line
from tests.cron.test_progress import post_many
from tests.delivery.test_deliveries import Account
from tests.ranking.test_scoring import batches, scores
from twitter.polling.sweeping import sweep


@pytest.mark.parametrize(("posts", "expected"), [(0, 9), (1, 38)])
def test_the_queries_of_a_job(sb, ada, bob, clock, django_assert_num_queries, posts, expected):
    accounts = [ada.watch(f"account{number}") for number in range(3)]
    ada.cycle()
    clock.advance(minutes=15)
    post_many(sb, accounts[0], posts)
    with django_assert_num_queries(1):
        of_the_task = agenda.at_start([ada.id, bob.id])

    with CaptureQueriesContext(connection) as queries:
        run = run_cycle(ada.id, of_the_task[ada.id])

    statements = [query["sql"] for query in queries if not query["sql"].startswith(("BEGIN", "COMMIT"))]
    assert run.ok and scores(ada) == [8] * posts
    assert len(statements) == expected


def test_each_further_feed_with_news_costs_only_its_place_and_its_score(sb, ada, bob):
    def queries_with(changed):
        for feed in changed:
            feed.add(f"News from {feed.title}, one of {len(changed)} [score 8]")
        sweep(seconds=30)
        with CaptureQueriesContext(connection) as queries:
            run_cycle(ada.id)
        return len(queries)

    feeds = [sb.web.feed(f"/feed{number}", f"Blog {number}") for number in range(5)]
    ada.run("watch", *(feed.url for feed in feeds))
    ada.cycle()

    assert queries_with(feeds) - queries_with(feeds[:2]) == 3 * 2
    assert scores(ada) == [8] * 7


@pytest.mark.slow
def test_a_receipt_asks_no_more_for_more_accounts(ada, bob):
    def queries_of_a_receipt(handles):
        ada.schedule(f"To {len(handles)}", options=[word for handle in handles for word in ("--to", f"x:{handle}")])
        for line in due_lines("x"):
            publish_line(line)
        with CaptureQueriesContext(connection) as queries:
            deliver_for_a_while(ada.id)
        assert len(ada.last.links) == len(handles)
        return len([query for query in queries if "publishing_" in query["sql"]])

    handles = [Account(ada, f"work{number}").x.handle for number in range(4)]

    assert queries_of_a_receipt(handles[:2]) == queries_of_a_receipt(handles)


def test_later_batches_are_scored_side_by_side_and_their_stories_still_fold(sb, ada):
    for handle, story in [("first", "other"), ("second", "moon landing"), ("third", "the moon landing")]:
        account = ada.watch(handle)
        post_many(sb, account, 19, "[score 2]")
        sb.x.post(account, f"News [score 8] [story {story}]")
    both = threading.Barrier(2)

    def meet(request, phase):
        if phase == "before" and request.service == "gemini" and len(sb.gemini.prompts) == 1:
            both.wait(timeout=10)

    sb.on_request = meet
    ada.cycle()

    assert not both.broken and len(batches(sb)) == 3
    assert "2 posts worth" in ada.last.text and "also @third" in ada.last.text


def test_a_batch_that_fails_loses_none_beside_it(sb, ada):
    post_many(sb, ada.watch("nasa"), 80)
    sb.fail("gemini", "", "error", skip=1)

    assert ada.cycle()["score"]["status"] == "failed" and scores(ada).count(8) == 60
    ada.cycle()

    assert scores(ada) == [8] * 80 and len(batches(sb)) == 4


@pytest.mark.slow
def test_near_the_end_of_the_budget_each_request_is_permitted_alone(sb, ada):
    feed = sb.web.feed("/feed", "Blog")
    ada.run("watch", feed.url)
    ada.tenant.change(budget="0.01")
    for number in range(200):
        feed.add(f"News {number} [score 8]", "word " * 100)

    ada.cycle()

    bill, asked = sb.gemini.bill(ada.gemini_key), len(batches(sb))
    assert 1 < asked < 10 and bill - bill / asked < ada.tenant.budget
