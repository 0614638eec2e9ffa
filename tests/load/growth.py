"""Each command, page and cycle with the usual amounts and with ten times as much, in this process."""

import logging
import time
import tracemalloc
from functools import partial
from itertools import count
from urllib.parse import urlsplit

from django.test import Client, override_settings

from contentbot.bot.outbox.notices import deliver_for_a_while
from contentbot.cron.coordinator import queue_users
from contentbot.web.sessions import make_link
from tenants.models import Notice, Throttle
from tests.load.hoard import USER, fill
from tests.load.reporting import report, require
from tests.load.stage import analyse, stage
from tests.load.web import PAGES, SEARCH
from tests.support.people import Person, handle_updates, key_lines, run_jobs, run_queue
from twitter.models import Source

COMMANDS = (
    *("/sources", "/sources site 4", "/saved", "/search number 42", "/missed", "/mute crypto", "/rate", "/taste"),
    *("/drafts", "/queue", "/posts", "/posts sentence", "/stats", "/mentions", "/status", "/spend", "/settings"),
    *("/draft Hello", "/export"),
)
TIMES = 10
ROUNDS = 3


def measure_growth(*, sqlite):
    logging.disable(logging.INFO)
    usual, large = _costs(1, sqlite=sqlite), _costs(TIMES, sqlite=sqlite)
    for name, (seconds, peak) in large.items():
        time_ratio, memory_ratio = seconds / usual[name][0], peak / usual[name][1]
        report(
            name, f"{seconds * 1000:.0f} ms ({time_ratio:.1f} times), {peak / 2**20:.1f} MB ({memory_ratio:.1f} times)"
        )


def _costs(times, *, sqlite):
    with stage(sqlite=sqlite) as staged, override_settings(**staged.sb.settings(), MEDIA_ROOT=staged.home):
        staged.sb.telegram.enforces_rate_limits = False
        ids, person, browser = fill(times), Person(staged.sb, USER, "bench"), Client(SERVER_NAME="localhost")
        # To leave room under the limit on sources.
        Source.objects.for_chat(USER).last().delete()
        person.run("add_user", stdin=key_lines({"GEMINI_API_KEY": person.gemini_key}))
        person.run("watch", (feed := staged.sb.web.feed("/feed.xml", "Blog")).url)
        browser.post(urlsplit(make_link(USER)).path)
        analyse()
        work = {"A cycle with one new item": partial(_cycle, person, feed, count())}
        work |= {text: partial(_say, person, text) for text in COMMANDS}
        work |= {f"/app/{page}": partial(_open, browser, f"/app/{page.format(**ids)}") for page in (*PAGES, SEARCH)}
        costs = {name: _cost(do) for name, do in work.items()}
        require("every answer is sent", Notice.unscoped.filter(status=Notice.Status.FAILED).values_list("kind"))
        return costs


def _cost(do):
    """The least seconds of a few rounds, and the most that Python allocates at once in one more."""
    seconds = []
    for _ in range(ROUNDS):
        Throttle.objects.all().delete()
        started = time.perf_counter()
        do()
        seconds.append(time.perf_counter() - started)
    Throttle.objects.all().delete()
    tracemalloc.start()
    do()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(seconds), peak


def _cycle(person, feed, numbers):
    entry = feed.add(f"News number {next(numbers)} [score 8]")
    queue_users()
    run_queue("cycles")
    deliver_for_a_while(USER)
    require("the new item is told", [entry.link] * (entry.link not in person.last.links))


def _say(person, text):
    before = len(person.chat.messages)
    person.chat.say(text)
    handle_updates()
    run_jobs()
    deliver_for_a_while(USER)
    require("every command is answered", [text] * (len(person.chat.messages) == before))


def _open(browser, url):
    require("every page opens", [url] * (browser.get(url).status_code != 200))
