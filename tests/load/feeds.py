"""One whole cycle over feeds that users share, against Miniflux's refresh of the same feeds."""

import random
import time
from collections import Counter
from datetime import timedelta
from itertools import chain, count, islice

from django.db import connection
from django.db.models import F, Max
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
from twitter.models import PublicFeed

USERS = 200
FEEDS_EACH = 10
WATCHERS_EACH = 4
ENTRIES_EACH = 20
HOSTS = 49  # so that the tenth which change are spread over them all
REPLY_SECONDS = 0.15
BODY = "<p>We measured the new release against the old one, and here is <em>what changed</em> and why.</p>" * 4


class Sites:
    """Feeds that are spread over many hosts, and a count of the requests for each."""

    def __init__(self, sb, feeds):
        self._requests = []
        hosts = [sb.add_site() for _ in range(HOSTS)]
        self.feeds = [sb.web.feed(f"/feed{number}.xml", f"Blog {number}") for number in range(feeds)]
        for number, feed in enumerate(self.feeds):
            feed.url = f"{hosts[number % HOSTS]}/feed{number}.xml"
            for entry in range(ENTRIES_EACH):
                feed.add(f"Article {entry} of blog {number}", BODY)
        # Miniflux asks for an icon until it gets one.
        sb.web.page("/", "<html></html>")
        sb.web.page("/favicon.ico", png(), "image/png")
        sb.on_request = self._note

    def take_requests(self):
        """Returns how often each address has been asked for since this was last called."""
        taken, self._requests = self._requests, []
        return Counter(taken)

    def _note(self, request, phase):
        if request.service == "web" and phase == "before":
            self._requests.append(f"http://{request.headers['host']}{request.path}")


class Workload:
    def __init__(self, sb, users):
        self._sb = sb
        self.sites = Sites(sb, users * FEEDS_EACH // WATCHERS_EACH)
        self.feeds = self.sites.feeds
        self.subscriptions = dict(zip(gather(sb, users, accounts_each=0), deal(self.feeds, FEEDS_EACH), strict=False))
        self.new_entries, self._worth_a_look = {}, {}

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

    def run_cycle(self):
        self.sites.take_requests()
        return time_cycle(self._sb, [member.id for member in self.subscriptions])

    def check(self, requests):
        require("every step succeeds", CycleRun.unscoped.filter(ok=False).values_list("steps", flat=True))
        watched = set(chain(*self.subscriptions.values()))
        require("every feed is fetched once", (feed.url for feed in watched if requests[feed.url] != 1))
        require("every user gets their own digest once, or none", filter(self._is_misinformed, self.subscriptions))

    def _is_misinformed(self, member):
        links = sorted(self._worth_a_look[feed] for feed in self.subscriptions[member] if feed in self._worth_a_look)
        return [sorted(message.links) for message in member.chat.messages] != ([links] if links else [])


def time_cycle(sb, chat_ids, resources=None):
    """Returns the seconds from queueing the coordinator to the last feed stored, and to the last job or digest."""
    _let_a_cycle_pass()
    started = time.time()
    start_cycle()
    pending = Notice.unscoped.filter(status=Notice.Status.PENDING)
    while CycleRun.unscoped.count() < len(chat_ids) or pending.exists():
        require("the cycle ends", [GIVE_UP_AFTER_SECONDS] * (time.time() - started > GIVE_UP_AFTER_SECONDS))
        time.sleep(2)
        if resources:
            resources.sample()
    ends = [run.started_at.timestamp() + run.seconds for run in CycleRun.unscoped.defer("steps")]
    arrivals = [message.at for chat_id in chat_ids for message in sb.telegram.chat(chat_id).messages]
    fetched = PublicFeed.objects.aggregate(last=Max("checked_at"))["last"].timestamp()
    return fetched - started, max(fetched, *ends, *arrivals) - started


def report_cycle(size, timing, requests, cpu, *, users):
    fetching, whole = timing
    report(f"One cycle of {size} on {connection.display_name}", f"{whole:.1f} s, {requests.total():,} requests")
    report("  Fetching and storing alone", f"{fetching:.1f} s")
    report("  Users who needed a job", f"{CycleRun.unscoped.filter(seconds__gt=0).count():,}")
    report("  CPU per user", ", ".join(f"{name} {used / users * 1000:.1f} ms" for name, used in cpu.items()))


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
                timing = workload.run_cycle()
                cpu, log, requests = resources.cpu_used(), serve.log[log_at_start:], workload.sites.take_requests()
            workload.check(requests)
            require("nothing is logged but steps", (line for line in log.splitlines() if " INFO " not in line))
            report_cycle(f"{users:,} users and {len(workload.feeds):,} feeds", timing, requests, cpu, users=users)
            report("  Digests", sum(len(member.chat.messages) for member in workload.subscriptions))
            if baseline:
                _compare(baseline, workload, timing)
            else:
                report("  Miniflux is not installed, so nothing was compared", "run: tests/real/install miniflux")


def _compare(baseline, workload, timing):
    had = baseline.count_entries()
    seconds = baseline.refresh()
    expected = sum(feed in workload.new_entries for feed in chain(*workload.subscriptions.values()))
    require("Miniflux stores every new entry", range(abs(baseline.count_entries() - had - expected)))
    report("  Miniflux's refresh of the same", f"{seconds:.1f} s, {workload.sites.take_requests().total():,} requests")
    report("  Our fetching, and our whole cycle, as shares of that", ", ".join(f"{t / seconds:.0%}" for t in timing))


def deal(feeds, each):
    """Yields one user's feeds after another's, from a pack that is shuffled again whenever it runs out."""
    for seed in count():
        pack = iter(random.Random(seed).sample(feeds, len(feeds)))
        while len(hand := list(islice(pack, each))) == each:
            yield hand


def _let_a_cycle_pass():
    PublicFeed.objects.update(checked_at=F("checked_at") - timedelta(minutes=15))
    Throttle.objects.all().delete()
    CycleRun.unscoped.all().delete()
    analyse()
