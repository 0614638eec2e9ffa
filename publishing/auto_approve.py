"""Writing drafts unasked for the accounts where the user wants that. Approved is not published."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from publishing.drafting import write_commentary
from publishing.drafts import create_draft
from publishing.models import Draft
from publishing.sources import Source
from tenants import precompiled
from tenants.budget import can_pay_model
from tenants.clients.errors import Refused
from tenants.context import Context
from tenants.leases import Held
from twitter.digests import BEST_FIRST, refresh_digest_of
from twitter.models import Tweet

GIVE_UP_AFTER = timedelta(hours=24)


def auto_approve(context: Context, lease: Held) -> int:
    written = 0
    for tweet in _wanting_drafts(context.chat_id):
        source = Source.of(tweet)
        try:
            text = write_commentary(context, source) if _deserves_draft(context, tweet) else None
        except Refused:
            text = None
        with lease.guarding():
            Tweet.objects.for_chat(context.chat_id).filter(pk=tweet.pk).update(wants_draft=False)
            if text:
                _save(context, source, text)
                refresh_digest_of(tweet)
                written += 1
    return written


@precompiled.select
def _wanting_drafts(chat_id: int) -> QuerySet[Tweet]:
    wanting = Tweet.objects.for_chat(chat_id).filter(wants_draft=True)
    return wanting.select_related("account__overview").order_by(*BEST_FIRST)


def _deserves_draft(context: Context, tweet: Tweet) -> bool:
    now = timezone.now()
    drafts = Draft.objects.for_chat(context.chat_id)
    midnight = now.astimezone(context.tenant.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    return (
        context.has_model
        and tweet.account.auto_approve
        and not tweet.account.is_paused
        and not _story_has_draft(tweet, drafts)
        and tweet.status != Tweet.Status.LOW
        and (tweet.scored_at or now) > now - GIVE_UP_AFTER
        and not drafts.filter(source_first_id=tweet.first_id).exists()
        and drafts.filter(origin=Draft.Origin.AUTO, created_at__gte=midnight).count() < settings.AUTO_APPROVE_PER_DAY
        and can_pay_model(context.tenant)
    )


def _story_has_draft(tweet: Tweet, drafts: QuerySet[Draft]) -> bool:
    """The digest folds a story into its best post, which is drafted first, so a second draft would never be seen."""
    same_story = Tweet.objects.for_chat(tweet.chat_id).filter(story=tweet.story, digest=tweet.digest_id)
    others = same_story.exclude(account=tweet.account_id).values("first_id")
    return bool(tweet.story) and drafts.filter(source_first_id__in=others).exists()


def _save(context: Context, source: Source, text: str) -> None:
    create_draft(
        context.tenant,
        [text],
        source=source,
        status=Draft.Status.APPROVED,
        origin=Draft.Origin.AUTO,
        origin_key=f"auto:{source.first_id}",
        model_text=text,
    )
