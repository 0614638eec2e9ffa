"""The benchmark's smaller measures."""

import os
import subprocess
import sys
import tempfile
import time
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from contentbot.cron.coordinator import users_with_work
from contentbot.cron.models import CycleRun
from contentbot.sandbox import Sandbox
from tenants.models import Tenant
from tests.load.crowd import arrival, connect_everywhere, gather
from tests.load.cycle import LATENCY, Workload
from tests.load.feeds import BODY, ENTRIES_EACH
from tests.load.meters import Resources
from tests.load.reporting import percentile, progress, report, require
from tests.load.stage import analyse, stage, start_cycle
from tests.real.programs import installed
from tests.support.processes import wait_until
from twitter.models import Item, Source

PLAIN = {"CYCLE_THREADS": "1", "POLL_THREADS": "1", "CYCLE_SECONDS": "480"}
IDLE_SECONDS = 60
BURST_USERS = 500
SECONDS_TO_SCHEDULE_EACH = 0.2


def measure_burst(*, sqlite, users=BURST_USERS, everywhere=False):
    with stage(sqlite=sqlite) as staged:
        sb = staged.sb
        sb.latency.update(LATENCY)
        crowd = gather(sb, users, accounts_each=0)
        if everywhere:
            connect_everywhere(sb, crowd)
        with staged.serving() as serve:
            at = timezone.now() + timedelta(seconds=5 + users * SECONDS_TO_SCHEDULE_EACH)
            for member in crowd:
                member.schedule([f"By {member.id}"], at)
            analyse()
            require("scheduling ends before the due time", [at] if timezone.now() > at else [])
            progress(f"{users} users' posts are due at {at:%H:%M:%S}")
            time.sleep((at - timezone.now()).total_seconds())
            resources = Resources(serve, staged.postgres)
            wait_until(lambda: all(all(member.timelines(sb).values()) for member in crowd), seconds=600)
            cpu = resources.cpu_used()
            posts = [(member, post) for member in crowd for each in member.timelines(sb).values() for post in each]
            progress("Waiting for a link to each in its receipt")
            wait_until(lambda: all(member.has_link_to(post) for member, post in posts), seconds=300)
    texts = ((member, [post.text for post in each]) for member in crowd for each in member.timelines(sb).values())
    require("each is posted once", (member.id for member, found in texts if found != [f"By {member.id}"]))
    last = max(arrival(post) for _, post in posts)
    where = "on three networks" if everywhere else "on X"
    report(f"{users} users' posts due in one second, until all are {where}", f"{last - at.timestamp():.1f} s")
    report("  CPU per post", ", ".join(f"{name} {used / len(posts) * 1000:.1f} ms" for name, used in cpu.items()))


def measure_against_plain(*, sqlite, users=200):
    seconds = []
    for overrides in (PLAIN, {}):
        with stage(sqlite=sqlite) as staged:
            workload = Workload(staged.sb, users)
            with staged.serving(**overrides):
                seconds.append(workload.run())
    plain, threaded = seconds
    report(f"Against the plain way, {users} users", f"{plain / threaded:.1f} times ({plain:.0f} s, {threaded:.1f} s)")


def measure_idle(*, sqlite, users=50):
    with stage(sqlite=sqlite) as staged:
        workload = Workload(staged.sb, users)
        with staged.serving() as serve:
            workload.run()
            progress(f"Idling for {IDLE_SECONDS} s")
            before = serve.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            share, megabytes = (serve.cpu_seconds() - before) / IDLE_SECONDS, serve.megabytes()
    report(f"Idle after one cycle of {users} users", f"{megabytes:.0f} MB, {share:.1%} of a core")


def measure_polling(*, sqlite, accounts=50):
    seconds = []
    for overrides in (PLAIN, {}):
        with stage(sqlite=sqlite) as staged:
            staged.sb.latency["x"] = 0.3
            gather(staged.sb, 1, accounts_each=accounts)
            with staged.serving(**overrides):
                start_cycle()
                run = wait_until(CycleRun.unscoped.first)
        require("the cycle succeeds", [] if run.ok else [run.steps])
        seconds += [step["seconds"] for step in run.steps if step["name"] == "poll"]
    report(f"Polling {accounts} accounts at 300 ms", f"{seconds[1]:.1f} s, against {seconds[0]:.1f} s one by one")


def measure_one_user(*, sqlite, accounts=50, runs=3):
    """The whole of `run_user_cron`, start-up included, when every account has a new post."""
    with stage(sqlite=sqlite) as staged:
        sb, seconds = staged.sb, []
        sb.latency.update(LATENCY, x=0.6, gemini=0.6)
        for member in gather(sb, runs, accounts_each=accounts):
            for account in member.watches:
                sb.x.post(account, f"News from {account.handle} [score 8]")
            command = [sys.executable, "manage.py", "run_user_cron", str(member.id)]
            started = time.monotonic()
            ran = subprocess.run(command, env=staged.environment(), capture_output=True, text=True)
            seconds.append(time.monotonic() - started)
            require("the cycle succeeds", [ran.stderr] if ran.returncode else [])
            require("one digest has every post", [] if f"{accounts} posts" in member.chat.last.text else [member.id])
    figure = f"{percentile(seconds, 0.5):.1f} s (median of {runs}; worst {max(seconds):.1f} s)"
    report(f"run_user_cron, {accounts} accounts, X and Gemini at 600 ms", figure)


def measure_preview(*, sqlite, runs=5):
    """The whole command, on a feed of 20 entries. It always has a throwaway SQLite."""
    if not (models := installed("ranking")):
        sys.exit("Run `tests/real/install ranking` first.")
    with Sandbox() as sb, tempfile.TemporaryDirectory(prefix="contentbot-load-") as home:
        feed, seconds = sb.web.feed("/feed.xml", "Blog"), []
        for number in range(ENTRIES_EACH):
            feed.add(f"Release {number} of our database is faster", BODY)
        own = {"CONTENTBOT_HOME": home, "RANKING_MODEL": str(models / "english")}
        command = [sys.executable, "manage.py", "preview", feed.url, "--interests", "databases"]
        for _ in range(1 + runs):
            started = time.monotonic()
            ran = subprocess.run(command, env=os.environ | sb.environment() | own, capture_output=True, text=True)
            seconds.append(time.monotonic() - started)
            require("the preview shows the feed", [] if "Release" in ran.stdout else [ran.stdout + ran.stderr])
    first, *rest = seconds
    figure = f"{percentile(rest, 0.5):.1f} s (median of {runs}; {first:.1f} s when the model is new)"
    report("preview of one local feed", figure)


def measure_coordinator(*, sqlite, users=100_000, tweets_each=10):
    """Every user has an account and its posts. One in a hundred has not paused it."""
    with stage(sqlite=sqlite):
        progress(f"Storing {users:,} users and {users * tweets_each:,} posts")
        chat_ids = range(1, users + 1)
        Tenant.objects.bulk_create((Tenant(chat_id=n) for n in chat_ids), batch_size=2000)
        accounts = (Source(chat_id=n, kind="x", key=n, handle=f"a{n}", is_paused=n % 100 > 0) for n in chat_ids)
        Source.unscoped.bulk_create(accounts, batch_size=2000)
        for number in range(tweets_each):
            status = "low" if number % 2 else "announced"
            ids = dict.fromkeys(("key", "article", "version", "conversation"), str(number))
            _copy_to_every_account(Item(text="word " * 40, status=status, posted_at=timezone.now(), **ids))
        analyse()
        times = []
        for _ in range(11):
            started = time.perf_counter()
            found = users_with_work()
            times.append(time.perf_counter() - started)
    require("it finds exactly the users with work", set(found) ^ set(chat_ids[99::100]))
    median, worst = percentile(times, 0.5) * 1000, max(times) * 1000
    report(f"Coordinator query, {users:,} users", f"{median:.0f} ms (median of 11; worst {worst:.0f} ms)")


def _copy_to_every_account(item):
    """In SQL, because the ORM takes minutes over a million rows."""
    fields = [field for field in Item._meta.concrete_fields if field.column not in ("id", "chat_id", "source_id")]
    fields = [field for field in fields if not field.has_db_default()]
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Item._meta.db_table} (chat_id, source_id, {columns}) "
            f"SELECT chat_id, id{', %s' * len(fields)} FROM {Source._meta.db_table}",
            [field.get_db_prep_save(field.pre_save(item, add=True), connection) for field in fields],
        )
