"""Turning rows into outputs."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, TypeVar, cast

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from contentbot.api import outputs
from contentbot.api.inputs import Paging
from contentbot.api.limits import MAX_PAGE_SIZE
from contentbot.api.models import ApiJob, Proposal, Webhook
from contentbot.api.proposals import whole_draft
from publishing.accounts.addressing import account_name
from publishing.accounts.variants import Variant
from publishing.delivery.states import open_hold
from publishing.models import Delivery, Draft, Hold
from publishing.results.published import Numbers
from tenants.models import Tenant
from twitter.digests.gathering import BEST_FIRST
from twitter.digests.saving import saved_items
from twitter.models import Digest, Feedback, Item, Source

Row = TypeVar("Row")

_MAX_UNTRUSTED_CHARACTERS = 4000
_UNSHOWN = (Item.Status.UNLINKED, Item.Status.SETTLING, Item.Status.PENDING, Item.Status.PART, Item.Status.DROPPED)


def page(rows: QuerySet[Any] | list[Any], paging: Paging, show: Callable[[Any], Row]) -> outputs.Page[Row]:
    total, end = len(rows) if isinstance(rows, list) else rows.count(), paging.offset + paging.limit
    items = [show(row) for row in rows[paging.offset : end]]
    return outputs.Page(items=items, total=total, next_offset=end if end < total else None)


def source(row: Source) -> outputs.Source:
    """Show a source without its address, which may hold a secret."""
    same = ("kind", "threshold", "auto_approve", "is_mine", "tone", "language", "hashtags", "last_polled_at")
    return outputs.Source(
        id=row.pk,
        paused=row.is_paused,
        untrusted=_untrusted(name=str(row), url=row.page_url, last_error=row.last_error),
        **{name: getattr(row, name) for name in same},
    )


def items_of(chat_id: int) -> QuerySet[Item]:
    """The items that are saved, or are past scoring and still have their text, ready for `item`."""
    opinion = Feedback.objects.for_chat(chat_id).filter(article=OuterRef("article")).exclude(kind=Feedback.Kind.SAVED)
    items = Item.objects.for_chat(chat_id).filter(source__is_private=False)
    shown = items.filter(Q(saved_at__isnull=False) | (Q(is_purged=False) & ~Q(status__in=_UNSHOWN)))
    return shown.select_related("source").annotate(
        liked=Subquery(opinion.values("liked")), saved=Exists(saved_items(chat_id).filter(article=OuterRef("article")))
    )


def item(row: Item) -> outputs.Item:
    words = {"author": str(row.source), "title": row.title, "text": row.body, "reason": row.reason}
    return outputs.Item(
        id=row.pk,
        source_id=row.source_id,
        score=row.score,
        relevance=row.relevance,
        posted_at=row.posted_at,
        in_digest=row.announced_at is not None,
        liked=getattr(row, "liked", None),
        saved=getattr(row, "saved", False),
        untrusted=_untrusted(**words, url=row.url, discussion_url=row.discussion),
    )


def for_showing(drafts: QuerySet[Draft]) -> QuerySet[Draft]:
    return drafts.select_related("proposal").prefetch_related("parts__media", "deliveries")


def summary(row: Draft) -> outputs.DraftSummary:
    # If accounts had words of their own, the draft's may never have gone out.
    is_tailored = any(delivery.own_texts for delivery in row.chosen)
    proposal, is_private = _proposal_of(row), row.is_private and (is_tailored or row.status != Draft.Status.PUBLISHED)
    parts = [
        outputs.Part(
            text=part.text,
            media=[outputs.Media.model_validate(media, from_attributes=True) for media in part.media.all()],
        )
        for part in row.parts.all()
    ]
    return outputs.DraftSummary(
        id=row.pk,
        status=cast(outputs.Status, row.status.value),
        revision=row.revision,
        parts=[] if is_private else parts,
        is_private=is_private,
        proposed_by=(proposal.proposed_by or None) if proposal else None,
        created_at=row.created_at,
        scheduled_at=row.scheduled_at,
        published_at=row.published_at,
    )


def draft(user: Tenant, draft_id: int) -> outputs.Draft:
    selection = whole_draft(user.chat_id, draft_id)
    row, targets = selection.draft, [_target(variant) for variant in selection.variants()]
    suggested = None
    if (proposal := _proposal_of(row)) and row.status == Draft.Status.DRAFT:
        suggested = proposal.suggested_at.isoformat() if proposal.suggested_at else proposal.suggested or None
    return outputs.Draft(
        **dict(summary(row)),
        to=[target.account for target in targets],
        targets=targets,
        suggested_publish_at=suggested,
        untrusted={} if row.is_private else _untrusted(source_url=row.source_url, source_text=row.source_text),
    )


def post(row: Delivery) -> outputs.Post:
    numbers = Numbers.of(row.metrics)
    return outputs.Post(
        draft_id=row.draft_id,
        account=account_name(row.connection),
        url=row.url,
        texts=[part.outgoing_text for part in row.parts.all()],
        published_at=row.published_at,
        numbers=outputs.Numbers(**asdict(numbers)) if numbers else None,
    )


def job(row: ApiJob) -> outputs.Job:
    if row.result:
        return outputs.Job(id=row.pk, status="done", **row.result)
    if row.job and not row.error_code:
        return outputs.Job(id=row.pk, status="running" if row.job.started_at else "queued")
    cut_off = "The job was cut off, and may have been done. Look before you ask again."
    cause = outputs.Cause(code=row.error_code or "unavailable", message=row.error or cut_off)
    return outputs.Job(id=row.pk, status="failed", error=cause)


def webhook(row: Webhook) -> outputs.Webhook:
    return outputs.Webhook(id=row.pk, host=row.host, events=row.events, last_error=row.last_error or None)


def published(user: Tenant, delivery_id: int) -> outputs.Post:
    return post(Delivery.objects.for_chat(user.chat_id).get(pk=delivery_id))


def held(user: Tenant, hold_id: int) -> outputs.Held:
    hold = Hold.objects.for_chat(user.chat_id).get(pk=hold_id)
    account = account_name(hold.delivery.connection) if hold.delivery else None
    return outputs.Held(draft=summary(hold.draft), account=account, reason=hold.reason, message=hold.in_words)


def digest(user: Tenant, digest_id: int) -> outputs.Digest:
    items = items_of(user.chat_id).filter(digest=digest_id).order_by(*BEST_FIRST)
    if not (total := items.count()):
        raise Digest.DoesNotExist
    return outputs.Digest(id=digest_id, total=total, items=[item(row) for row in items[:MAX_PAGE_SIZE]])


def _target(variant: Variant) -> outputs.Target:
    row = variant.delivery
    hold = open_hold(row)
    problem = "" if row.status in Draft.FINISHED else variant.problem or (hold.in_words if hold else row.last_error)
    return outputs.Target(
        account=account_name(variant.connection),
        status="approved" if variant.draft.is_approved else cast(outputs.Status, str(row.status)),
        texts=[]
        if variant.draft.is_private and row.status != Draft.Status.PUBLISHED
        else [piece.outgoing_text for piece in variant.pieces],
        price=float(variant.price),
        problem=problem or None,
        url=row.url or None,
    )


def _proposal_of(row: Draft) -> Proposal | None:
    return getattr(row, "proposal", None)


def _untrusted(**texts: str) -> dict[str, str]:
    return {name: text[:_MAX_UNTRUSTED_CHARACTERS] for name, text in texts.items() if text}
