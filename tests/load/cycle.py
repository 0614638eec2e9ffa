"""One whole cycle, timed from the coordinator to the last digest, while other users publish and press buttons."""

import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import timedelta

from django.db import connections
from django.utils import timezone

from contentbot.cron.models import CycleRun
from tests.load.crowd import arrival, connect_everywhere, gather
from tests.load.meters import Resources, Traffic
from tests.load.reporting import percentile, progress, report, require
from tests.load.stage import analyse, stage, start_cycle
from tests.support.processes import wait_until

LATENCY = {"x": 0.15, "bluesky": 0.15, "mastodon": 0.15, "gemini": 1.5, "telegram": 0.08}
ACCOUNTS_EACH = 10
GIVE_UP_AFTER_SECONDS = 1800
SECONDS_BETWEEN_BYSTANDERS = 3
MAX_BYSTANDERS = 300


class Workload:
    """One of each user's ten accounts has a new post, and every other post is worth a digest."""

    def __init__(self, sb, users):
        sb.latency.update(LATENCY)
        self.crowd = gather(sb, users, accounts_each=ACCOUNTS_EACH)
        words = "We measured the new release against the old one, and here is what changed and why. " * 2
        self._posts = {
            member: sb.x.post(member.watches[member.id % ACCOUNTS_EACH], f"{words}[score {8 if member.id % 2 else 3}]")
            for member in self.crowd
        }
        self._sb = sb
        self.traffic = Traffic(sb)
        analyse()

    def run(self, resources=None):
        """Returns the seconds that the cycle took."""
        started = time.time()
        start_cycle()
        waiting, done, next_sample = [member for member in self.crowd if member.id % 2], 0, 0
        while (waiting or done < len(self.crowd)) and time.time() - started < GIVE_UP_AFTER_SECONDS:
            time.sleep(0.2)
            if time.time() > next_sample or not waiting:
                next_sample = time.time() + 5
                waiting, done = [member for member in waiting if not _digests(member)], CycleRun.unscoped.count()
                progress(f"{time.time() - started:4.0f} s: {done} users done, {len(waiting)} digests to go")
                if resources:
                    resources.sample()
        self._check()
        ends = [run.started_at.timestamp() + run.seconds for run in CycleRun.unscoped.defer("steps")]
        return max(*ends, *(digest.at for member in self.crowd for digest in _digests(member))) - started

    def _check(self):
        require("every step succeeds", CycleRun.unscoped.filter(ok=False).values_list("steps", flat=True))
        polls = self.traffic.polls
        require(
            "every account is polled once, with its watcher's keys",
            (a for m in self.crowd for a in m.watches if polls[m.x.id, f"/2/users/{a.id}/tweets"] != 1),
        )
        require(
            "every user gets their own digest once, or none",
            (m.id for m, post in self._posts.items() if [d.links for d in _digests(m)] != [[post.url]] * (m.id % 2)),
        )


class Bystanders:
    """Every few seconds, one user schedules a post to three networks for moments later. Another presses a button."""

    def __init__(self, sb, crowd, *, x_only):
        half = len(crowd) // 2
        self._writers, self._pressers = crowd[:half][:MAX_BYSTANDERS], crowd[half:]
        if not x_only:
            connect_everywhere(sb, self._writers)
        self._due, self._presses = [], []

    @contextmanager
    def acting(self):
        stopping = threading.Event()
        thread = threading.Thread(target=self._act, args=[stopping])
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _act(self, stopping):
        for writer, presser in zip(self._writers, self._pressers, strict=False):
            if stopping.wait(SECONDS_BETWEEN_BYSTANDERS):
                break
            self._presses.append((presser, time.time()))
            presser.chat.press_data("go:queue")
            writer.schedule(["On time"], at := timezone.now() + timedelta(seconds=2))
            self._due.append((writer, at.timestamp()))
        connections.close_all()

    def lateness(self, sb):
        """By network."""
        wait_until(lambda: all(all(member.timelines(sb).values()) for member, _ in self._due))
        seconds = defaultdict(list)
        for member, at in self._due:
            for network, posts in member.timelines(sb).items():
                require("every draft is posted once", [(member.id, network)] * (len(posts) - 1))
                seconds[network].append(arrival(posts[0]) - at)
        return seconds

    def answer_times(self):
        """Until the screen that the button asks for is in the chat."""

        def screen(member):
            return next((message for message in member.chat.messages if "Next free slot" in message.text), None)

        return [wait_until(lambda member=member: screen(member)).at - at for member, at in self._presses]


def measure_cycle(users, *, sqlite, x_only=False):
    """Returns the seconds per user."""
    with stage(sqlite=sqlite) as staged:
        workload = Workload(staged.sb, users)
        bystanders = Bystanders(staged.sb, workload.crowd, x_only=x_only)
        with staged.serving() as serve:
            resources, log_at_start = Resources(serve, staged.postgres), len(serve.log)
            with bystanders.acting():
                seconds = workload.run(resources)
            cpu = resources.cpu_used()
            lateness, answers = bystanders.lateness(staged.sb), bystanders.answer_times()
            log = serve.log[log_at_start:]
        require("nothing is logged but steps", (line for line in log.splitlines() if " INFO " not in line))
        cpu["floor"] = workload.traffic.floor_seconds()
    report(f"One cycle of {users:,} users on {'SQLite' if sqlite else 'PostgreSQL'}", f"{seconds:.0f} s")
    report("  Peak memory (PSS)", f"{resources.megabytes:.0f} MB")
    if not sqlite:
        report("  Peak connections", resources.connections)
    report("  CPU per user", ", ".join(f"{name} {used / users * 1000:.1f} ms" for name, used in cpu.items()))
    overall = [seconds for each in lateness.values() for seconds in each]
    report(f"  Publish lateness, p99 of {len(overall)}", f"{percentile(overall, 0.99):.1f} s")
    report("    By network", ", ".join(f"{name} {percentile(each, 0.99):.1f} s" for name, each in lateness.items()))
    report(f"  A button's answer, p95 of {len(answers)}", f"{percentile(answers, 0.95) * 1000:.0f} ms")
    report("  Messages that Telegram refused as too fast", staged.sb.telegram.rate_limited)
    return seconds / users


def _digests(member):
    return [message for message in member.chat.messages if "worth a look" in message.text]
