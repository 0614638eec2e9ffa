"""Writing drafts unasked for the sources where the user wants that. Approved is not published."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from publishing.drafts.edit import create_draft
from publishing.drafts.subjects import Subject, with_article
from publishing.models import Draft
from publishing.reviews.records import note_request
from publishing.writer.drafting import write_commentary
from tenants.billing.budget import OverBudget
from tenants.clients.errors import Reason, Refused
from tenants.context import Context
from tenants.problems import watching_for_problems
from tenants.runtime.leases import Held
from twitter.digests.gathering import BEST_FIRST, refresh_digest_of
from twitter.models import Item

# By then it is old news, and the user has long been told of the stall.
GIVE_UP_AFTER = timedelta(days=3)


def auto_approve(context: Context, lease: Held) -> int:
    """Returns how many were written. If the model refused one, raises that after trying the others."""
    written, failure = 0, None
    with watching_for_problems(context.chat_id, activity="auto_approve"):
        for item in _wanting_drafts(context.chat_id):
            try:
                written += _draft(context, lease, item)
            except OverBudget:
                _stop_waiting(item)
            except Refused as error:
                failure = failure or error
                # A request that was turned away cost nothing, and may well be taken later.
                if error.reason not in (Reason.GEMINI_REQUEST, Reason.MODEL_REQUEST):
                    _stop_waiting(item)
    if failure:
        raise failure
    return written


def _draft(context: Context, lease: Held, item: Item) -> bool:
    context.check_wanted()
    subject = with_article(context, item) if _deserves_draft(context, item) else None
    text = write_commentary(context, subject) if subject else ""
    with lease.guarding():
        is_kept = bool(text) and _is_still_wanted(item)
        _stop_waiting(item)
        if subject and is_kept:
            _save(context, item, subject, text)
            # Another source's copy may be the one that was told.
            for told in Item.objects.for_chat(item.chat_id).filter(article=item.article).exclude(digest=None):
                refresh_digest_of(told)
    return is_kept


def _stop_waiting(item: Item) -> None:
    Item.objects.for_chat(item.chat_id).filter(pk=item.pk).update(wants_draft=False)


def _wanting_drafts(chat_id: int) -> list[Item]:
    wanting = Item.objects.for_chat(chat_id).filter(wants_draft=True).exclude(status=Item.Status.OWN)
    return list(wanting.select_related("source__overview").order_by(*BEST_FIRST))


def _deserves_draft(context: Context, item: Item) -> bool:
    now = timezone.now()
    drafts = Draft.objects.for_chat(context.chat_id)
    midnight = now.astimezone(context.tenant.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    today = drafts.filter(origin_key__startswith="auto:", created_at__gte=midnight)
    return (
        context.has_model
        and _is_still_wanted(item)
        and not _story_has_draft(item, drafts)
        and item.status != Item.Status.LOW
        and (item.scored_at or now) > now - GIVE_UP_AFTER
        and not drafts.filter(source_article=item.article).exists()
        and today.count() < settings.AUTO_APPROVE_PER_DAY
    )


def _is_still_wanted(item: Item) -> bool:
    """Asks afresh, since the user may have changed their mind while an earlier draft was being written."""
    wanting = Item.objects.for_chat(item.chat_id).filter(pk=item.pk, wants_draft=True)
    return wanting.filter(source__auto_approve=True, source__is_paused=False).exists()


def _story_has_draft(item: Item, drafts: QuerySet[Draft]) -> bool:
    """The digest folds a story into its best post, which is drafted first, so a second draft would never be seen."""
    same_story = Item.objects.for_chat(item.chat_id).filter(story=item.story, digest=item.digest_id)
    others = same_story.exclude(source=item.source_id).values("article")
    return bool(item.story) and drafts.filter(source_article__in=others).exists()


def _save(context: Context, item: Item, subject: Subject, text: str) -> None:
    draft = create_draft(
        context.tenant,
        [text],
        subject=subject,
        is_approved=True,
        origin=Draft.Origin.AUTO,
        origin_key=f"auto:{item.pk}",
        model_text=text,
    )
    if context.tenant.is_team:
        note_request(draft, None)
