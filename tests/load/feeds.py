"""One whole cycle over feeds that users share, against Miniflux's refresh of the same feeds."""

import random
import time
from collections import Counter
from datetime import timedelta
from itertools import chain, count, islice

from django.db.models import F
from django.test import override_settings

from contentbot.cron.models import CycleRun
from tenants.models import Notice, Throttle
from tests.load import miniflux
from tests.load.crowd import gather
from tests.load.cycle import GIVE_UP_AFTER_SECONDS, LATENCY
from tests.load.meters import Resources
from tests.load.reporting import progress, report, require
from tests.load.stage import analyse, stage, start_cycle
from tests.support.media_samples import png
from tests.support.people import command
from tests.support.processes import wait_until
from twitter.models import PublicFeed

USERS = 200
FEEDS_EACH = 10
WATCHERS_EACH = 4
ENTRIES_EACH = 20
REPLY_SECONDS = 0.15
BODY = "<p>We measured the new release against the old one, and here is <em>what changed</em> and why.</p>" * 4


class Workload:
    def __init__(self, sb, users):
        self._sb = sb
        self.feeds = [self._feed(number) for number in range(users * FEEDS_EACH // WATCHERS_EACH)]
        self.subscriptions = dict(zip(gather(sb, users, accounts_each=0), _deal(self.feeds), strict=False))
        self.new_entries, self._worth_a_look = {}, {}
        self._requests = []
        # Miniflux asks for an icon until it gets one.
        sb.web.page("/", "<html></html>")
        sb.web.page("/favicon.ico", png(), "image/png")
        sb.on_request = self._note

    def watch(self):
        with override_settings(**self._sb.settings()):
            for member, feeds in self.subscriptions.items():
                command("watch", member.id, *(feed.url for feed in feeds))
                # They would not all have joined in the same minute.
                Throttle.objects.all().delete()

    def change_a_tenth(self):
        """Each gets one new entry, and every other entry is worth a digest."""
        for number, feed in enumerate(self.feeds[::10]):
            entry = self.new_entries[feed] = feed.add(f"News from {feed.title} [score {3 if number % 2 else 8}]", BODY)
            if not number % 2:
                self._worth_a_look[feed] = entry.link
        self._sb.latency.update(LATENCY, web=REPLY_SECONDS)

    def take_requests(self):
        """Returns how often each address has been asked for since this was last called."""
        taken, self._requests = self._requests, []
        return Counter(taken)

    def run_cycle(self):
        """Returns the seconds from queueing the coordinator until every job has ended and every digest has arrived."""
        _let_a_cycle_pass()
        self.take_requests()
        started = time.time()
        start_cycle()
        pending = Notice.unscoped.filter(status=Notice.Status.PENDING)
        wait_until(
            lambda: CycleRun.unscoped.count() >= len(self.subscriptions) and not pending.exists(), GIVE_UP_AFTER_SECONDS
        )
        ends = [run.started_at.timestamp() + run.seconds for run in CycleRun.unscoped.defer("steps")]
        return max(*ends, *(message.at for member in self.subscriptions for message in member.chat.messages)) - started

    def check(self, requests):
        require("every step succeeds", CycleRun.unscoped.filter(ok=False).values_list("steps", flat=True))
        watched = set(chain(*self.subscriptions.values()))
        require("every feed is fetched once", (feed.url for feed in watched if requests[feed.url] != 1))
        require("every user gets their own digest once, or none", filter(self._is_misinformed, self.subscriptions))

    def _is_misinformed(self, member):
        links = sorted(self._worth_a_look[feed] for feed in self.subscriptions[member] if feed in self._worth_a_look)
        return [sorted(message.links) for message in member.chat.messages] != ([links] if links else [])

    def _feed(self, number):
        feed = self._sb.web.feed(f"/feed{number}.xml", f"Blog {number}")
        for entry in range(ENTRIES_EACH):
            feed.add(f"Article {entry} of blog {number}", BODY)
        return feed

    def _note(self, request, phase):
        if request.service == "web" and phase == "before":
            self._requests.append(self._sb.web.url + request.path)


def measure_feeds(users, *, sqlite):
    with stage(sqlite=sqlite) as staged:
        workload = Workload(staged.sb, users)
        progress("Subscribing, and reading every feed for the first time")
        workload.watch()
        with miniflux.subscribed(workload.subscriptions.values()) as baseline:
            with staged.serving() as serve:
                workload.run_cycle()
                workload.change_a_tenth()
                resources, log_at_start = Resources(serve, staged.postgres), len(serve.log)
                seconds = workload.run_cycle()
                cpu, log, requests = resources.cpu_used(), serve.log[log_at_start:], workload.take_requests()
            workload.check(requests)
            require("nothing is logged but steps", (line for line in log.splitlines() if " INFO " not in line))
            size = f"{users:,} users and {len(workload.feeds):,} feeds on {'SQLite' if sqlite else 'PostgreSQL'}"
            report(f"One cycle of {size}", f"{seconds:.1f} s, {requests.total():,} requests")
            report("  Digests", sum(len(member.chat.messages) for member in workload.subscriptions))
            report("  CPU per user", ", ".join(f"{name} {used / users * 1000:.1f} ms" for name, used in cpu.items()))
            if baseline:
                _compare(baseline, workload, seconds)
            else:
                report("  Miniflux is not installed, so nothing was compared", "run: tests/real/install miniflux")


def _compare(baseline, workload, our_seconds):
    had = baseline.count_entries()
    seconds = baseline.refresh()
    expected = sum(feed in workload.new_entries for feed in chain(*workload.subscriptions.values()))
    require("Miniflux stores every new entry", range(abs(baseline.count_entries() - had - expected)))
    report("  Miniflux's refresh of the same", f"{seconds:.1f} s, {workload.take_requests().total():,} requests")
    report("  Our time, as a share of that", f"{our_seconds / seconds:.0%}")


def _deal(feeds):
    """Yields one user's feeds after another's, from a pack that is shuffled again whenever it runs out."""
    for seed in count():
        pack = iter(random.Random(seed).sample(feeds, len(feeds)))
        while len(hand := list(islice(pack, FEEDS_EACH))) == FEEDS_EACH:
            yield hand


def _let_a_cycle_pass():
    PublicFeed.objects.update(checked_at=F("checked_at") - timedelta(minutes=15))
    Throttle.objects.all().delete()
    CycleRun.unscoped.all().delete()
    analyse()
