"""Drafts, the queue and videos."""

from datetime import datetime, time, timedelta
from typing import Any
from urllib.parse import quote, urlencode

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, Sum
from django.utils import timezone

from contentbot.bot.messages import Values, screen
from contentbot.bot.screens.moving import week_for
from contentbot.bot.screens.variants import Names, files_to_show, grouped, options_of
from publishing import actions, batches, checks, pricing, scheduling
from publishing.addressing import accounts_to_send_on_to
from publishing.answering import Stance, stance_of
from publishing.copies import is_touched
from publishing.drafts import deleted_drafts, was_restored
from publishing.holds import open_holds
from publishing.measuring import price_to_come
from publishing.models import Card, Draft, Hold, Video
from publishing.networks import is_by_hand
from publishing.published import Numbers
from publishing.receipts import Delivery, deliveries_of, progress_of
from publishing.slots import describe_slots
from publishing.standing import Standing
from publishing.states import find_with_copies, open_attempt, open_hold
from publishing.takedown import can_take_down
from publishing.variants import Variant, variants_of, variants_to_check
from tenants.clients.telegram import MAX_UPLOAD_BYTES
from tenants.clock import resolve_local
from tenants.connections import Accounts
from tenants.model_choice import has_model
from tenants.models import Notice, Tenant
from twitter.handles import find_post_link

LIST_PAGE_SIZE = 8
MOST_TOGGLES_ON_A_CARD = 4
# Telegram allows about 10 kB for all of a message's buttons.
MAX_COMPOSER_URL = 4000
STILL_WATCHING = timedelta(seconds=30)


@screen("draft")
def draft(user: Tenant, *, draft_id: int, menu: str = "main", position: int = 0, **data: Any) -> Values:
    draft, accounts = find_with_copies(user.chat_id, draft_id), Accounts(user)
    parts, names = list(draft.parts.all()), Names(accounts)
    is_open = actions.is_open(user, draft)
    may = actions.allowed_actions(user, draft)
    card = Card(chat_id=user.chat_id, draft=draft, state=state_of(draft), media_seen=list(data.get("media_seen", ())))
    variants = variants_of(user, draft)
    waiting = variants_to_check(user, draft)
    deliveries = deliveries_of(user, draft)
    copies = [each for each in deliveries if each.draft.pk != draft.pk]
    is_several = len(variants) > 1 or bool(copies)
    account = variants[0].connection if variants and not is_several else None
    groups = grouped(waiting if is_open and waiting else (variants or waiting)[:1], names)
    send_on_to = accounts_to_send_on_to(user, draft) if menu == "send_on" else []
    values = {
        "draft": draft,
        "parts": parts,
        "groups": groups,
        "is_several": is_several,
        "account": account,
        "who": account and names.full(account),
        "network": account.network_name if account else "",
        "deliveries": names.in_rows({"account": each.connection, "delivery": each} for each in copies),
        "live": len(draft.live_parts),
        "live_on": [names.short(each.connection) for each in copies if can_take_down(each.draft)],
        "stays_on": [names.short(each.connection) for each in copies if each.url and is_by_hand(each.connection)],
        "is_open": is_open,
        "may": may,
        "card": card,
        "unsure": draft.status != Draft.Status.PUBLISHED and open_attempt(draft),
        "menu": menu if is_open or (menu in ("take_down", "send_on") and menu in may) else "main",
        "send_on_to": send_on_to,
        "takedown_price": pricing.takedown_price(draft),
        "numbers": Numbers.of(draft.metrics),
        "numbers_price": sum(price_to_come(user, each.connection, each.draft) for each in deliveries),
        "also_delayed": _also_delayed(draft),
        **_overall(copies),
    }
    if not is_open:
        return values
    media = files_to_show(draft, waiting)
    card.media_seen = [item.pk for item in media]
    hold = open_hold(draft)
    times = scheduling.times_to_keep(user, draft) if is_several and actions.Action.KEEP_TIME in may else {}
    is_unconfirmed = draft.status in Draft.UNSCHEDULED or (hold is not None and hold.reason == Hold.Reason.CHANGED)
    return values | {
        "hold": hold,
        "own_times": [(names.short(each), at) for each, at in times.items() if len(set(times.values())) > 1],
        "may_be_out": (is_unconfirmed or values["needs_answer"]) and was_restored(draft),
        "is_handed_over": bool(hold and hold.reason == Hold.Reason.BY_HAND),
        "has_new_account": bool(account and draft.connection_id not in (None, account.pk)),
        "is_ahead": bool(draft.scheduled_at and draft.scheduled_at > timezone.now()),
        "problem": checks.problem_with(user, draft),
        "warnings": sorted({each.warning for each in waiting} - {""}),
        "has_lost_its_slot": draft.status == Draft.Status.HELD and scheduling.has_lost_its_slot(user, draft),
        "repeats_on": [each.connection for each in waiting if each.is_repeat],
        "price": pricing.posting_price(draft),
        "prices": [(names.short(each.connection), each.price) for each in waiting if each.price],
        "has_free": any(not each.price for each in waiting),
        "going_to": [names.short(each.connection) for each in waiting],
        "composer_url": next((_composer_url(each) for each in waiting if each.rules.has_composer), ""),
        "reply_in_x_url": _reply_in_x_url(waiting),
        "stance": stance_of(draft),
        "stances": list(Stance),
        "quick_times": _quick_times(user) if menu == "schedule" else [],
        "editing": parts[min(position, len(parts) - 1)],
        "pictures": draft.pictures if menu == "more" else [],
        "too_big_to_show": any(item.size > MAX_UPLOAD_BYTES for item in media),
        "media": [item for item in media if item.pk not in data.get("media_seen", ())],
        **_choices(accounts, draft, variants, data.get("connection_id"), data.get("option", 0)),
    }


def _overall(copies: list[Delivery]) -> Values:
    """What the heading of a post with copies says."""
    rows = [each.draft for each in copies if each.draft.status != Draft.Status.DELETED]
    times, statuses = {row.scheduled_at for row in rows}, {row.status for row in rows}
    is_ahead = statuses == {Draft.Status.SCHEDULED} and all(at and at > timezone.now() for at in times)
    return {
        "out": sum(row.status == Draft.Status.PUBLISHED for row in rows),
        "total": len(copies),
        "is_partly_down": any(each.draft.is_partly_down for each in copies),
        "needs_answer": Draft.Status.HELD in statuses,
        "are_all_ahead": is_ahead,
        "share_a_time": is_ahead and len(times) == 1 and len(rows) == len(copies),
        "now": timezone.now(),
    }


def _choices(accounts: Accounts, draft: Draft, variants: list[Variant], asked: int | None, option: int) -> Values:
    """The toggles, and the one account whose text and options are being set."""
    by_account = {variant.connection: variant for variant in variants}
    served = {variant.connection for variant in variants if variant.copy and is_touched(variant.copy)}
    toggles = Names(accounts).in_rows(
        {"account": account, "is_on": account in by_account} for account in accounts.connected if account not in served
    )
    tailored = next((each for each in variants if each.connection.pk == asked), None)
    options = options_of(tailored) if tailored else []
    return {
        "toggles": toggles,
        "has_toggles": len(accounts.connected) <= MOST_TOGGLES_ON_A_CARD and draft.status != Draft.Status.COPIED,
        "has_options": any(each.options for each in variants if each.connection.is_connected),
        "tailored": tailored,
        "options": options,
        "option": options[option] if option < len(options) else None,
        "option_index": option,
        "has_model": has_model(draft.chat),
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
    shown = Paginator(holds.prefetch_related("draft__parts", "draft__connection"), LIST_PAGE_SIZE).get_page(page or 1)
    is_ahead = Q(draft__scheduled_at__gt=timezone.now())
    accounts = Accounts(user)
    named = holds.exclude(draft__connection=None).order_by().values_list("draft__connection", flat=True).distinct()
    going_to = list({accounts.current(connection_id) for connection_id in named})
    return {
        "accounts": going_to,
        "who": Names(accounts).full(going_to[0]) if len(going_to) == 1 else "",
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
    own = Draft.objects.for_chat(user.chat_id)
    rows = own.filter(status__in=[*Draft.UNSCHEDULED, Draft.Status.HELD])
    waiting = own.filter(Q(pk__in=rows, original=None) | Q(pk__in=rows.values("original")))
    marked = waiting.annotate(has_held_copy=Exists(own.filter(original=OuterRef("pk"), status=Draft.Status.HELD)))
    return {
        "page": Paginator(marked.order_by("-pk").prefetch_related("parts"), LIST_PAGE_SIZE).get_page(page),
        "deleted": deleted_drafts(user.chat_id).count(),
    }


@screen("deleted")
def deleted(user: Tenant, *, page: int = 1) -> Values:
    return {"page": Paginator(deleted_drafts(user.chat_id).prefetch_related("parts"), LIST_PAGE_SIZE).get_page(page)}


@screen("queue")
def queue(user: Tenant, *, page: int = 1, **_: object) -> Values:
    posts, accounts = scheduling.queued_posts(user.chat_id).prefetch_related("parts"), Accounts(user)
    shown = Paginator(posts, LIST_PAGE_SIZE).get_page(page)
    return {
        "page": shown,
        "may_move": any(post.scheduled_at and post.scheduled_at > timezone.now() for post in shown),
        "week": week_for(user, shown),
        "with_own_slots": [Names(accounts).short(account) for account in accounts.connected if account.slots],
        "slots": describe_slots(scheduling.slots_of(user)),
        "next_slot": scheduling.next_slot(user).at,
        "held": open_holds(user.chat_id).count(),
        "standing": Standing(user),
    }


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
    own = f"{subject.revision} {subject.status} {hold and hold.pk} {len(subject.live_parts)} {subject.last_error}"
    return own + str(subject.metrics or "") + progress_of(subject)


def _also_delayed(draft: Draft) -> int:
    others = scheduling.queue_of(draft.chat_id).filter(connection=draft.connection_id).exclude(pk=draft.pk)
    return others.filter(last_error=draft.last_error).count() if draft.last_error else 0


def _composer_url(variant: Variant) -> str:
    """X's own composer, prefilled. It costs nothing, and there a link to a post opens as a real quote."""
    first, has_link = variant.pieces[0], variant.quote != Draft.Quote.NONE
    fields = {"text": first.text} | ({"url": variant.draft.source_url} if has_link else {})
    return "" if first.is_sent else _intent(fields)


def _reply_in_x_url(variants: list[Variant]) -> str:
    """The same composer under a post on X, which unlike the API lets anyone reply."""
    for variant in sorted(variants, key=lambda each: not each.rules.has_composer):
        if link := find_post_link(variant.reply_url or variant.draft.source_url):
            return _intent({"in_reply_to": str(link.id), "text": variant.pieces[0].text})
    return ""


def _intent(fields: dict[str, str]) -> str:
    url = f"https://x.com/intent/tweet?{urlencode(fields, quote_via=quote)}"
    return url if len(url) <= MAX_COMPOSER_URL else ""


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
