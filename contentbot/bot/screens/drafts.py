"""Lists of drafts, the queue and videos."""

from django.core.paginator import Paginator
from django.db.models import Count, Q, Sum
from django.utils import timezone

from contentbot.bot.outbox.messages import Values, screen
from contentbot.bot.screens.card import state_of
from contentbot.bot.screens.schedule import week_for
from contentbot.bot.screens.variants import Names
from publishing.delivery import batches
from publishing.delivery.states import drafts_with, open_holds
from publishing.drafts.deleting import deleted_drafts
from publishing.models import Card, Draft, Video
from publishing.reviews.reviewing import waiting_reviews
from publishing.schedule import scheduling
from publishing.schedule.slots import describe_slots
from publishing.schedule.week import entries_of
from publishing.standing import Standing
from tenants.connections import Accounts
from tenants.models import Tenant

LIST_PAGE_SIZE = 8


@screen("batch")
def batch(user: Tenant, *, batch: int, page: int = 0, **_: object) -> Values:
    """One question about many drafts. Page 0 asks it, and the others list them."""
    holds = batches.still_open(user.chat_id, batch)
    shown = Paginator(holds.prefetch_related("delivery__parts", "delivery__connection"), LIST_PAGE_SIZE).get_page(
        page or 1
    )
    is_ahead = Q(delivery__scheduled_at__gt=timezone.now())
    accounts = Accounts(user)
    named = holds.order_by().values_list("delivery__connection", flat=True).distinct()
    going_to = list({accounts.current(connection_id) for connection_id in named})
    return {
        "accounts": going_to,
        "who": going_to[0] if len(going_to) == 1 else "",
        "first": holds.first(),
        "page": shown,
        "more": shown.paginator.count - LIST_PAGE_SIZE,
        "is_listing": page > 0,
        **holds.aggregate(
            price=Sum("delivery__price"),
            ahead=Count("pk", filter=is_ahead),
            price_ahead=Sum("delivery__price", filter=is_ahead),
        ),
    }


@screen("drafts")
def drafts(user: Tenant, *, page: int = 1) -> Values:
    waiting = drafts_with(user.chat_id, Draft.Status.DRAFT, Draft.Status.HELD).prefetch_related("deliveries")
    return {
        "page": Paginator(waiting.order_by("-pk").prefetch_related("parts"), LIST_PAGE_SIZE).get_page(page),
        "deleted": deleted_drafts(user.chat_id).count(),
    }


@screen("deleted")
def deleted(user: Tenant, *, page: int = 1) -> Values:
    return {"page": Paginator(deleted_drafts(user.chat_id).prefetch_related("parts"), LIST_PAGE_SIZE).get_page(page)}


@screen("queue")
def queue(user: Tenant, *, page: int = 1, **_: object) -> Values:
    posts, accounts = scheduling.queued_posts(user.chat_id), Accounts(user)
    shown, names = Paginator(posts, LIST_PAGE_SIZE).get_page(page), Names(accounts)
    week, held = week_for(user, shown), drafts_with(user.chat_id, Draft.Status.HELD)
    in_week = {(entry.draft.pk, entry.at) for day in week for entry in day.posts}
    says_more = len(accounts.connected) > 1 or user.is_team
    entries = (entry for post in shown for entry in entries_of(post)) if says_more else ()
    return {
        "page": shown,
        "may_move": any(post.scheduled_at and post.scheduled_at > timezone.now() for post in shown),
        "week": week,
        "names": names if len(accounts.connected) > 1 else None,
        "not_in_week": [entry for entry in entries if (entry.draft.pk, entry.at) not in in_week],
        "with_own_slots": [names.short(account) for account in accounts.connected if account.slots],
        "slots": describe_slots(scheduling.slots_of(user)),
        "next_slot": scheduling.next_slot(user).at,
        "in_review": user.is_team and waiting_reviews(user.chat_id).exclude(draft__in=held).count(),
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
