"""Gathering picked items into one digest, when the user wants it."""

from datetime import datetime, time, timedelta

from django.db.models import F, Prefetch, QuerySet
from django.utils import timezone

from tenants.clock import resolve_local
from tenants.context import Context
from tenants.leases import Held
from tenants.models import Notice, Tenant
from tenants.outbox import notify
from twitter.models import Digest, Tweet

BEST_FIRST = (F("score").desc(nulls_last=True), "first_id")
# As many as an item has room to name.
MAX_ECHOES = 5


def make_digest(context: Context, lease: Held) -> int:
    tweets = Tweet.objects.for_chat(context.chat_id)
    waiting = tweets.filter(status=Tweet.Status.PICKED).order_by(*BEST_FIRST)
    picked = list(waiting.only("account_id", "story", "same_story_as_id", "scored_at"))
    now = timezone.now()
    if not picked or not _is_time(context.tenant, now, waiting_since=min(t.scored_at or now for t in picked)):
        return 0
    with lease.guarding():
        digest = Digest.objects.for_chat(context.chat_id).create()
        digest.notice = notify(context.chat_id, "digest", digest_id=digest.pk)
        digest.save(update_fields=["notice"])
        announced = tweets.filter(pk__in=[tweet.pk for tweet in picked])
        announced.update(status=Tweet.Status.ANNOUNCED, announced_at=now, digest=digest)
        tweets.bulk_update(_fold_stories(picked), ["same_story_as"])
    return len(picked)


def items_of(digest: Digest) -> QuerySet[Tweet]:
    tweets = Tweet.objects.for_chat(digest.chat_id).select_related("account").order_by(*BEST_FIRST)
    return tweets.filter(digest=digest, same_story_as=None).prefetch_related(Prefetch("echoes", tweets))


def refresh_digest_of(item: Tweet) -> None:
    """Have the message that announced this item edited in place, which raises no alert."""
    if item.digest_id is None:
        return
    data = {"digest_id": item.digest_id}
    waiting = Notice.objects.for_chat(item.chat_id).filter(status=Notice.Status.PENDING, tries=0)
    if not waiting.filter(kind__in=["digest", "digest_update"], data=data).exists():
        notify(item.chat_id, "digest_update", **data)


def _fold_stories(best_first: list[Tweet]) -> list[Tweet]:
    """Point other accounts' posts on a story at the best one, and return those that were folded."""
    stories: dict[str, list[Tweet]] = {}
    for tweet in best_first:
        if not tweet.story:
            continue
        group = stories.setdefault(tweet.story, [tweet])
        if len(group) > MAX_ECHOES:
            stories[tweet.story] = [tweet]
        elif group[0].account_id != tweet.account_id:
            tweet.same_story_as = group[0]
            group.append(tweet)
    return [tweet for tweet in best_first if tweet.same_story_as_id]


def _is_time(tenant: Tenant, now: datetime, *, waiting_since: datetime) -> bool:
    local = now.astimezone(tenant.zone)
    start, end = tenant.quiet_from, tenant.quiet_until
    if start is not None and end is not None:
        clock = local.time()
        if (start <= clock < end) if start <= end else (clock >= start or clock < end):
            return False
    fixed_times = [
        resolve_local(datetime.combine(day, time.fromisoformat(at)), tenant.zone).at
        for day in (local.date() - timedelta(days=1), local.date())
        for at in tenant.digest_times
    ]
    return not fixed_times or any(waiting_since <= moment <= now for moment in fixed_times)
