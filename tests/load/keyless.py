"""One whole cycle of users who have no keys: shared feeds, ranked by the real built-in model."""

import random
import sys
import uuid
from collections import Counter
from datetime import timedelta
from itertools import cycle
from pathlib import Path

from django.db import transaction
from django.test import override_settings
from django.utils import timezone

from contentbot.cron.models import CycleRun
from tenants.models import Lease, Tenant
from tests.load.cycle import LATENCY
from tests.load.feeds import REPLY_SECONDS, Sites, deal, report_cycle, time_cycle
from tests.load.meters import Resources
from tests.load.reporting import progress, report, require
from tests.load.stage import stage
from tests.real.programs import installed
from twitter.models import Item, PublicFeed, Source
from twitter.models.public import digest_of
from twitter.polling.sweeping import sweep
from twitter.ranking.builtin.fetching import load
from twitter.ranking.builtin.subjects import listing
from twitter.sources.feeds.site import KIND
from twitter.sources.web import host_of

USERS = 10_000
FEEDS_EACH = 20
USERS_TO_A_FEED = 2
INTERESTS_EACH = 3
SENTENCES_EACH = 6


class Workload:
    """Interests and news are drawn from the ranking's own map of subjects, so they are varied and in real words."""

    def __init__(self, sb, users):
        self._dice, self._sb = random.Random(1), sb
        self._names, self._sentences = [], {}
        for text, subject, is_name in zip(*listing(), strict=True):
            (self._names if is_name else self._sentences.setdefault(subject, [])).append(text)
        self.sites = Sites(sb, max(FEEDS_EACH, users // USERS_TO_A_FEED))
        self.subscriptions = dict(zip(range(1, users + 1), deal(self.sites.feeds, FEEDS_EACH), strict=False))

    def watch(self):
        """Leaves everyone as if they had been watching for a while."""
        now = timezone.now()
        with transaction.atomic():
            Tenant.objects.bulk_create(
                Tenant(
                    chat_id=self._sb.telegram.chat(chat_id).id,
                    model_choice=Tenant.ModelChoice.NONE,
                    interests=", ".join(self._dice.sample(self._names, INTERESTS_EACH)),
                    last_cycle_at=now,
                    summary_due_at=now + timedelta(7),
                )
                for chat_id in self.subscriptions
            )
            Lease.objects.bulk_create(Lease(f"cycle:{chat_id}", uuid.uuid4(), now) for chat_id in self.subscriptions)
            shared = {f: PublicFeed(key=digest_of(KIND, f.url), host=host_of(f.url)) for f in self.sites.feeds}
            PublicFeed.objects.bulk_create(shared.values())
            for chat_id, feeds in self.subscriptions.items():
                same = {"chat_id": chat_id, "kind": KIND, "is_person": False}
                Source.unscoped.bulk_create(Source(key=f.url, handle=f.title, feed=shared[f], **same) for f in feeds)
        with override_settings(**self._sb.settings()):
            sweep(seconds=1800)
        for place in set(PublicFeed.objects.values_list("last_number", flat=True)):
            Source.unscoped.filter(feed__last_number=place).update(cursor={"after": place})

    def publish(self, feeds):
        for feed, sentences in zip(feeds, cycle(self._sentences.values())):
            title, *rest = self._dice.choices(sentences, k=SENTENCES_EACH)
            feed.add(f"{feed.title}: {title}", f"<p>{' '.join(rest)}</p>")

    def check(self, changed, requests):
        require("every step succeeds", CycleRun.unscoped.filter(ok=False).values_list("steps", flat=True))
        require("every feed is fetched once", (feed.url for feed in self.sites.feeds if requests[feed.url] != 1))
        ranked = Item.unscoped.filter(score__isnull=False, skips_threshold=False).exclude(ranked_on="")
        had = Counter(ranked.values_list("chat_id", "source__key"))
        owed = Counter((user, f.url) for user, feeds in self.subscriptions.items() for f in feeds if f in changed)
        require("the model ranks each new entry once for each watcher", (had - owed) + (owed - had))
        told = set(Item.unscoped.filter(status=Item.Status.ANNOUNCED).values_list("chat_id", flat=True))
        messages = {user: len(self._sb.telegram.chat(user).messages) for user in self.subscriptions}
        require("every user gets one digest, or none", (user for user, n in messages.items() if n != (user in told)))
        return len(told)


def measure_keyless(users, *, sqlite):
    if not (models := installed("ranking")):
        sys.exit("Run `tests/real/install ranking` first.")
    with stage(sqlite=sqlite) as staged:
        progress("Subscribing, and reading every feed for the first time")
        workload = Workload(staged.sb, users)
        workload.watch()
        sites = workload.sites
        # Once here, or each worker would make the model's map of subjects for itself.
        with override_settings(MODELS_FOLDER=Path(staged.home, "models")):
            load(model := str(models / "english"), seconds=None)
        with staged.serving(RANKING_MODEL=model) as serve:
            progress("An untimed cycle, in which the model is loaded")
            workload.publish(sites.feeds[1:2])
            time_cycle(staged.sb, workload.subscriptions)
            _forget_what_was_told(staged.sb, workload.subscriptions)
            workload.publish(changed := sites.feeds[::10])
            staged.sb.latency.update(LATENCY, web=REPLY_SECONDS)
            sites.take_requests()
            resources, log_at_start = Resources(serve, staged.postgres), len(serve.log)
            timing = time_cycle(staged.sb, workload.subscriptions, resources)
            cpu, log, requests = resources.cpu_used(), serve.log[log_at_start:], sites.take_requests()
        digests = workload.check(set(changed), requests)
        require("nothing is logged but steps", (line for line in log.splitlines() if " INFO " not in line))
        report_cycle(f"{users:,} users with no keys and {len(sites.feeds):,} feeds", timing, requests, cpu, users=users)
        report("  Items ranked; digests", f"{Item.unscoped.count():,}; {digests:,}")
        report("  Peak memory (PSS)", f"{resources.megabytes:.0f} MB")


def _forget_what_was_told(sb, chat_ids):
    Item.unscoped.all().delete()
    for chat_id in chat_ids:
        sb.telegram.chat(chat_id).by_id.clear()
