"""Writing drafts unasked for the accounts where the user wants that. Approved is not published."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from publishing.drafting import write_commentary
from publishing.drafts import create_draft
from publishing.models import Draft
from publishing.sources import Source, with_article
from tenants.budget import OverBudget
from tenants.clients.errors import Reason, Refused
from tenants.context import Context
from tenants.leases import Held
from tenants.outbox import watching_for_problems
from twitter.digests import BEST_FIRST, refresh_digest_of
from twitter.models import Tweet

# By then it is old news, and the user has long been told of the stall.
GIVE_UP_AFTER = timedelta(days=3)


def auto_approve(context: Context, lease: Held) -> int:
    """Returns how many were written. If the model refused one, raises that after trying the others."""
    written, failure = 0, None
    with watching_for_problems(context.chat_id, activity="auto_approve"):
        for tweet in _wanting_drafts(context.chat_id):
            try:
                written += _draft(context, lease, tweet)
            except OverBudget:
                _stop_waiting(tweet)
            except Refused as error:
                failure = failure or error
                # A request that was turned away cost nothing, and may well be taken later.
                if error.reason not in (Reason.GEMINI_REQUEST, Reason.MODEL_REQUEST):
                    _stop_waiting(tweet)
    if failure:
        raise failure
    return written


def _draft(context: Context, lease: Held, tweet: Tweet) -> bool:
    context.check_wanted()
    source = with_article(context, tweet) if _deserves_draft(context, tweet) else None
    text = write_commentary(context, source) if source else ""
    with lease.guarding():
        is_kept = bool(text) and _is_still_wanted(tweet)
        _stop_waiting(tweet)
        if source and is_kept:
            _save(context, source, text)
            refresh_digest_of(tweet)
    return is_kept


def _stop_waiting(tweet: Tweet) -> None:
    Tweet.objects.for_chat(tweet.chat_id).filter(pk=tweet.pk).update(wants_draft=False)


def _wanting_drafts(chat_id: int) -> list[Tweet]:
    wanting = Tweet.objects.for_chat(chat_id).filter(wants_draft=True).exclude(status=Tweet.Status.OWN)
    return list(wanting.select_related("account__overview").order_by(*BEST_FIRST))


def _deserves_draft(context: Context, tweet: Tweet) -> bool:
    now = timezone.now()
    drafts = Draft.objects.for_chat(context.chat_id)
    midnight = now.astimezone(context.tenant.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    today = drafts.filter(origin_key__startswith="auto:", created_at__gte=midnight)
    return (
        context.has_model
        and _is_still_wanted(tweet)
        and not _story_has_draft(tweet, drafts)
        and tweet.status != Tweet.Status.LOW
        and (tweet.scored_at or now) > now - GIVE_UP_AFTER
        and not drafts.filter(source_first_id=tweet.first_id).exists()
        and today.count() < settings.AUTO_APPROVE_PER_DAY
    )


def _is_still_wanted(tweet: Tweet) -> bool:
    """Asks afresh, since the user may have changed their mind while an earlier draft was being written."""
    wanting = Tweet.objects.for_chat(tweet.chat_id).filter(pk=tweet.pk, wants_draft=True)
    return wanting.filter(account__auto_approve=True, account__is_paused=False).exists()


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
        is_approved=True,
        origin=Draft.Origin.AUTO,
        origin_key=f"auto:{source.first_id}",
        model_text=text,
    )
