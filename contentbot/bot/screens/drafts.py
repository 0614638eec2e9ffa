"""Drafts, the queue and videos."""

from datetime import datetime, time, timedelta
from urllib.parse import quote, urlencode

from django.core.paginator import Paginator
from django.db.models import Count, Q, Sum
from django.utils import timezone

from contentbot.bot.messages import Values, screen
from publishing import actions, batches, checks, pricing, scheduling
from publishing.drafts import deleted_drafts
from publishing.holds import open_holds
from publishing.models import Card, Draft, Hold, Part, Video
from publishing.slots import describe_slots
from publishing.standing import Standing
from publishing.states import find_draft, open_attempt, open_hold
from publishing.text.length import weighted_length
from tenants.clients.telegram import MAX_UPLOAD_BYTES
from tenants.clock import resolve_local
from tenants.models import Notice, Tenant
from twitter.handles import post_url

LIST_PAGE_SIZE = 8
# Telegram allows about 10 kB for all of a message's buttons.
MAX_COMPOSER_URL = 4000
STILL_WATCHING = timedelta(seconds=30)


@screen("draft")
def draft(user: Tenant, *, draft_id: int, menu: str = "main", position: int = 0, **data: Values) -> Values:
    draft = find_draft(user.chat_id, draft_id)
    parts = list(draft.parts.all())
    is_open = actions.is_open(user, draft)
    may = actions.allowed_actions(user, draft)
    card = Card(chat_id=user.chat_id, draft=draft, state=state_of(draft), media_seen=list(data.get("media_seen", ())))
    values = {
        "draft": draft,
        "parts": [{"part": part, "length": weighted_length(part.outgoing_text)} for part in parts],
        "live": len(draft.live_parts),
        "limit": checks.length_limit(user),
        "is_open": is_open,
        "may": may,
        "card": card,
        "unsure": draft.status != Draft.Status.PUBLISHED and open_attempt(draft),
        "menu": menu if is_open or (menu == "take_down" and actions.Action.TAKE_DOWN in may) else "main",
        "takedown_price": pricing.takedown_price(draft),
        "also_delayed": _also_delayed(draft),
    }
    if not is_open:
        return values
    media = [media for part in parts if not part.is_sent for media in part.media.all()]
    card.media_seen = [item.pk for item in media]
    return values | {
        "hold": open_hold(draft),
        "is_ahead": bool(draft.scheduled_at and draft.scheduled_at > timezone.now()),
        "problem": checks.problem_with(user, draft),
        "has_lost_its_slot": draft.status == Draft.Status.HELD and scheduling.has_lost_its_slot(user, draft),
        "is_repeat": checks.repeats_a_post(draft),
        "price": pricing.posting_price(draft),
        "composer_url": _composer_url(parts[0]),
        "quick_times": _quick_times(user) if menu == "schedule" else [],
        "editing": parts[min(position, len(parts) - 1)],
        "too_big_to_show": any(item.size > MAX_UPLOAD_BYTES for item in media),
        "media": [item for item in media if item.pk not in data.get("media_seen", ())],
    }


@screen("outcome")
def outcome(user: Tenant, *, draft_id: int) -> Values:
    """A receipt or a question. If the user has just pressed Publish, it takes the place of that card."""
    recent = Notice.objects.for_chat(user.chat_id).filter(created_at__gt=timezone.now() - STILL_WATCHING, kind="draft")
    card = recent.filter(data__draft_id=draft_id).last()
    is_watched = card and card.data.get("awaits_outcome")
    return draft(user, draft_id=draft_id) | {"replaces": card.message_id if card and is_watched else None}


@screen("reminder")
def reminder(user: Tenant, *, hold_id: int) -> Values | None:
    question = Hold.objects.for_chat(user.chat_id).get(pk=hold_id)
    return None if question.resolved_at else draft(user, draft_id=question.draft_id)


@screen("batch")
def batch(user: Tenant, *, batch: int, page: int = 0, **_: object) -> Values:
    """One question about many drafts. Page 0 asks it, and the others list them."""
    holds = batches.still_open(user.chat_id, batch)
    shown = Paginator(holds.prefetch_related("draft__parts"), LIST_PAGE_SIZE).get_page(page or 1)
    is_ahead = Q(draft__scheduled_at__gt=timezone.now())
    return {
        "first": holds.first(),
        "page": shown,
        "more": shown.paginator.count - LIST_PAGE_SIZE,
        "is_listing": page > 0,
        **holds.aggregate(
            price=Sum("draft__price"),
            ahead=Count("pk", filter=is_ahead),
            price_ahead=Sum("draft__price", filter=is_ahead),
        ),
    }


@screen("drafts")
def drafts(user: Tenant, *, page: int = 1) -> Values:
    waiting = Draft.objects.for_chat(user.chat_id).filter(status__in=[*Draft.UNSCHEDULED, Draft.Status.HELD])
    return {
        "page": Paginator(waiting.order_by("-pk").prefetch_related("parts"), LIST_PAGE_SIZE).get_page(page),
        "deleted": deleted_drafts(user.chat_id).count(),
    }


@screen("deleted")
def deleted(user: Tenant, *, page: int = 1) -> Values:
    return {"page": Paginator(deleted_drafts(user.chat_id).prefetch_related("parts"), LIST_PAGE_SIZE).get_page(page)}


@screen("queue")
def queue(user: Tenant, *, page: int = 1) -> Values:
    return {
        "page": Paginator(scheduling.queue_of(user.chat_id).prefetch_related("parts"), LIST_PAGE_SIZE).get_page(page),
        "slots": describe_slots(scheduling.slots_of(user)),
        "next_slot": scheduling.next_slot(user).at,
        "held": open_holds(user.chat_id).count(),
        "standing": Standing(user),
    }


@screen("posted_twice")
def posted_twice(user: Tenant, *, handle: str = "", post_id: int = 0, url: str = "") -> Values:
    return {"url": url or post_url(handle, post_id)}


@screen("videos")
def videos(user: Tenant, *, page: int = 1, **_: object) -> Values:
    newest_first = Video.objects.for_chat(user.chat_id).select_related("draft").order_by("-pk")
    return {"videos": Paginator(newest_first, LIST_PAGE_SIZE).get_page(page)}


@screen("video")
def video(user: Tenant, *, video_id: int, menu: str = "main", page: int = 1, **_: object) -> Values:
    video = Video.objects.for_chat(user.chat_id).get(pk=video_id)
    choices = [(index, name) for index, (_, name) in enumerate(video.choices.get(menu, ()))]
    return {
        "video": video,
        "menu": menu,
        "page": Paginator(choices, LIST_PAGE_SIZE).get_page(page),
        "card": Card(chat_id=user.chat_id, video=video, state=state_of(video)),
    }


def state_of(subject: Draft | Video) -> str:
    """Sum up what its card shows. While this stays the same, the card is true."""
    if isinstance(subject, Video):
        return f"{subject.revision} {subject.status} {subject.stale_told}"
    hold = open_hold(subject)
    return f"{subject.revision} {subject.status} {hold and hold.pk} {len(subject.live_parts)} {subject.last_error}"


def _also_delayed(draft: Draft) -> int:
    others = scheduling.queue_of(draft.chat_id).exclude(pk=draft.pk)
    return others.filter(last_error=draft.last_error).count() if draft.last_error else 0


def _composer_url(first: Part) -> str:
    """X's own composer, prefilled. It costs nothing, and there a link to a post opens as a real quote."""
    draft = first.draft
    fields = {"text": first.text} | ({"url": draft.source_url} if draft.quote != Draft.Quote.NONE else {})
    url = f"https://x.com/intent/tweet?{urlencode(fields, quote_via=quote)}"
    return url if len(url) <= MAX_COMPOSER_URL and not first.is_sent else ""


def _quick_times(user: Tenant) -> list[Values]:
    now = timezone.now()
    today = now.astimezone(user.zone).date()
    soon = now.replace(second=0, microsecond=0) + timedelta(hours=1)
    usual = [
        resolve_local(datetime.combine(day, time(hour)), user.zone).at
        for day in (today, today + timedelta(days=1))
        for hour in (9, 13, 18)
    ]
    return [{"at": at, "timestamp": int(at.timestamp())} for at in [soon, *(at for at in usual if at > soon)][:4]]
