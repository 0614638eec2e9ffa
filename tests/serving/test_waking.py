"""Due work is found cheaply and soon, by however many processes look for it."""

from unittest import mock

from django.db import connection
from django.db.models.signals import post_save
from django.test.utils import CaptureQueriesContext

from contentbot.bot.inbox.turns import Answering
from contentbot.cron import due
from contentbot.cron.coordinator import queue_users
from contentbot.serving import bells, burst, looking
from tests.support.people import due_lines, handle_updates, run_jobs


def statements(queries):
    return [query["sql"] for query in queries if not query["sql"].startswith(("BEGIN", "COMMIT"))]


def test_an_idle_tick_asks_two_questions(ada, bob):
    glance, sources = looking.Glance(), looking.work_to_look_for(Answering())

    with CaptureQueriesContext(connection) as queries:
        worth_a_look = [source for source in sources if source.has_turn(1) and source.only_if(glance)]

    assert (worth_a_look, len(queries)) == ([], 2)


def test_the_queries_of_a_post(ada, bob):
    ada.schedule("The first also starts the weekly summaries")
    due.publish_line(*due_lines())
    ada.schedule("Counted")
    (line,) = due_lines()

    with CaptureQueriesContext(connection) as queries:
        due.publish_line(line)

    assert ada.posted[1:] == ["Counted"]
    assert len(statements(queries)) == 26


def test_a_second_process_does_not_overtake_a_post_that_is_on_its_way(sb, ada, bob):
    for text in ("First", "Second", "Third"):
        ada.schedule(text)
    (line,) = due_lines()

    def look_too(request, phase):
        if phase == "before" and request.line.endswith("POST /2/tweets"):
            sb.on_request = None
            due.publish_line(line)
            connection.close()

    sb.on_request = look_too
    due.publish_line(line)

    assert sb.on_request is None and ada.posted == ["First", "Second", "Third"]


def test_a_spare_process_starts_at_the_back_and_leaves_nobody_out(ada, bob):
    ada.schedule("First")
    bob.schedule("Second")

    assert [line.chat_id for line in burst._from_the_back(("x",))] == [bob.id, ada.id]


def test_a_job_and_its_answer_each_wake_the_part_that_takes_them(sb, ada, bob):
    sb.x.add_user("nasa")
    with mock.patch.object(post_save, "receivers", list(post_save.receivers)):
        bells.connect(for_answers=True)
        ada.chat.say("/watch @nasa")
        handle_updates()
        bells.answers.wait(0)
        assert bells.jobs.wait(0)

        run_jobs()
        assert bells.answers.wait(0) and not bells.jobs.wait(0)
    post_save.sender_receivers_cache.clear()


def test_the_coordinators_tasks_wake_the_cluster(sb, ada, bob):
    ada.watch("nasa")
    with mock.patch.object(post_save, "receivers", list(post_save.receivers)):
        bells.connect(for_answers=False)
        bells.tasks.wait(0)

        queue_users()

        assert bells.tasks.wait(0) and not bells.tasks.wait(0)
    post_save.sender_receivers_cache.clear()
