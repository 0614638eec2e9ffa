"""The card of a draft, or of one of its deliveries."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from contentbot.bot.outbox.messages import Values, screen
from contentbot.bot.screens.calendar import calendar
from contentbot.bot.screens.review import review_values
from contentbot.bot.screens.variants import Names, files_to_show, grouped, options_of
from publishing.accounts.sets import sets_of
from publishing.accounts.variants import Variant
from publishing.delivery.links import is_handed_over, lacks_link
from publishing.delivery.states import is_touched, open_attempt, open_hold
from publishing.delivery.takedown import can_take_down, is_too_late
from publishing.drafts import actions, checks
from publishing.drafts.deleting import was_restored
from publishing.drafts.reposting import accounts_to_send_on_to
from publishing.drafts.selection import Selection, find
from publishing.mentions.answering import Stance, stance_of
from publishing.mentions.replies import other_answers
from publishing.models import Card, Delivery, Draft, Hold, Media, Video
from publishing.networks import can_read, is_by_hand
from publishing.networks.composers import x_composer
from publishing.results.measuring import price_to_come
from publishing.results.published import Numbers
from publishing.schedule import pricing, scheduling
from tenants.clients.telegram import MAX_UPLOAD_BYTES
from tenants.llm.model_choice import has_model
from tenants.models import Notice, Tenant
from twitter.sources.x.handles import find_post_link

STILL_WATCHING = timedelta(seconds=30)


@screen("draft")
def draft(user: Tenant, *, draft_id: int, menu: str = "main", position: int = 0, **data: Any) -> Values:
    post = find(user.chat_id, draft_id)
    post.draft.chat = user
    draft, names, single = post.draft, Names(post.accounts), post.single
    is_open, may = actions.is_open(user, post), actions.allowed_actions(user, post)
    seen = list(data.get("media_seen", ()))
    card = Card(chat_id=user.chat_id, draft=draft, delivery=post.only, state=state_of(post), media_seen=seen)
    waiting = post.still_to_go() if is_open else []
    account = post.account_of(single) if single else None
    listed = [] if single else [each for each in post.deliveries if post.is_apart or is_touched(each)]
    values = {
        "post": post,
        "draft": draft,
        "delivery": single,
        "status": post.status,
        "scheduled_at": (single or draft).scheduled_at,
        "parts": post.pieces,
        "groups": grouped(waiting or _as_sent(post), names),
        "is_several": len(post.deliveries) > 1,
        "account": account,
        "who": account,
        "network": account.network_name if account else "",
        "deliveries": names.in_rows(_progress(post, each) for each in listed),
        "live": len(single.live_parts) if single else 0,
        "live_on": [names.short(each.connection) for each in listed if can_take_down(each)],
        "stays_on": [
            names.short(each.connection) for each in listed if each.live_parts and is_by_hand(each.connection)
        ],
        "too_late_on": [
            (names.short(each.connection), each.url)
            for each in post.chosen
            if can_take_down(each) and is_too_late(each)
        ],
        "is_all_too_late": all(is_too_late(each) for each in post.chosen if can_take_down(each)),
        "can_look": account is None or can_read(account),
        "lacks_link": single and lacks_link(single),
        "is_open": is_open,
        "may": may,
        "card": card,
        "unsure": single and single.status != Draft.Status.PUBLISHED and open_attempt(single),
        "menu": menu if is_open or menu == "more" or (menu in ("take_down", "send_on") and menu in may) else "main",
        "shows_more": menu == "more",
        "send_on_to": accounts_to_send_on_to(post) if menu == "send_on" else [],
        "takedown_price": pricing.takedown_price(post.chosen),
        "numbers": single and Numbers.of(single.metrics),
        "numbers_price": sum(price_to_come(user, post.account_of(each), each) for each in post.deliveries),
        "also_delayed": single and _also_delayed(single),
        **_overall(listed),
    }
    of_team = review_values(user, post, may) if user.is_team else {}
    if not is_open:
        # Its files were seen at consent. Owing them would keep this card from being edited if an account is delayed.
        going = [each for each in post.unfinished if each.consent_revision == each.revision]
        card.media_seen = seen + [item.pk for item in files_to_show(post.variants(going)) if item.pk not in seen]
        return values | of_team
    if waiting and all(is_handed_over(each.delivery) for each in waiting) and _is_beside_the_hand_over(post, data):
        return values | of_team | {"groups": [], "is_brief": True}
    media, hold, times = files_to_show(waiting), post.hold, scheduling.times_of(post, post.waiting)
    card.media_seen = [item.pk for item in media]
    # Consent gives a file another row, and the user need not see it again for that.
    shown = set(Media.objects.for_chat(user.chat_id).filter(pk__in=seen).values_list("file", flat=True))
    has_own_times = actions.Action.KEEP_TIME in may and len(set(times.values())) > 1
    is_unconfirmed = post.status in Draft.UNSCHEDULED or (hold is not None and hold.reason == Hold.Reason.CHANGED)
    return values | {
        "hold": hold,
        "own_times": [(names.short(each), at) for each, at in times.items() if has_own_times],
        "may_be_out": (is_unconfirmed or values["needs_answer"]) and was_restored(draft),
        "is_handed_over": (is_by_hand_now := bool(hold and hold.reason == Hold.Reason.BY_HAND)),
        "hand_over": is_by_hand_now and {"rules": waiting[0].rules, "url": waiting[0].composer_url},
        "has_new_account": bool(single and account and single.connection_id != account.pk),
        "is_ahead": bool(times) and min(times.values()) > timezone.now(),
        "problem": checks.problem_with(waiting),
        "warnings": sorted({each.warning for each in waiting} - {""}),
        "has_lost_its_slot": hold and scheduling.has_lost_its_slot(user, times),
        "repeats_on": [each.connection for each in waiting if each.is_repeat],
        "price": pricing.price_of(waiting),
        "prices": [(names.short(each.connection), each.price) for each in waiting if each.price],
        "has_free": any(not each.price for each in waiting),
        "going_to": [names.short(each.connection) for each in waiting],
        "composer_url": next((each.composer_url for each in waiting if each.rules.has_composer), ""),
        "reply_in_x_url": _reply_in_x_url(waiting),
        "stance": stance_of(draft),
        "other_answers": other_answers(draft),
        "stances": list(Stance),
        "calendar": calendar(user, post, **data.get("when", {})) if menu == "schedule" else None,
        "position": (position := min(position, len(post.pieces) - 1)),
        "editing": post.pieces[position],
        "too_big_to_show": any(item.size > MAX_UPLOAD_BYTES for item in media),
        "media": [item for item in media if item.file.name not in shown],
        **_choices(post, waiting, data.get("connection_id"), data.get("option", 0)),
        **of_team,
    }


@screen("outcome")
def outcome(user: Tenant, *, draft_id: int) -> Values:
    """A receipt or a question. If the user has just pressed Publish, it takes the place of that card."""
    watched = _watched(user, draft_id)
    return draft(user, draft_id=draft_id, is_receipt=True) | {"replaces": watched and watched.message_id}


@screen("hand_over")
def hand_over(user: Tenant, *, draft_id: int) -> Values | None:
    """The one message that has the text of a post that the user is to make."""
    post = find(user.chat_id, draft_id)
    if post.single is None or not is_handed_over(post.single):
        return None
    watched = _watched(user, post.number)
    seen = watched.data.get("media_seen", ()) if watched else ()
    delivered = {"replaces": watched and watched.message_id, "may_be_caption": True}
    return draft(user, draft_id=post.number, media_seen=seen) | delivered


@screen("chase")
def chase(user: Tenant, *, hold_id: int) -> Values | None:
    question = Hold.objects.for_chat(user.chat_id).get(pk=hold_id)
    return None if question.resolved_at else {"hold": question, "delivery": question.delivery}


@screen("reminder")
def reminder(user: Tenant, *, hold_id: int) -> Values | None:
    question = Hold.objects.for_chat(user.chat_id).get(pk=hold_id)
    return None if question.resolved_at else draft(user, draft_id=question.number)


def state_of(subject: Selection | Video) -> str:
    """Sum up what its card shows. While this stays the same, the card is true."""
    if isinstance(subject, Video):
        return f"{subject.revision} {subject.status} {subject.is_slow}"
    others = "".join(f"+{each.pk}" for each in other_answers(subject.draft)) if subject.unfinished else ""
    return f"{subject.revision} {others}" + ";".join(
        f"{each.status} {(hold := open_hold(each)) and hold.pk} {len(each.live_parts)} {each.last_error}"
        + str(each.metrics or "")
        for each in subject.chosen
    )


def _watched(user: Tenant, draft_id: int) -> Notice | None:
    """The card on which the user has just pressed Publish."""
    recent = Notice.objects.for_chat(user.chat_id).filter(created_at__gt=timezone.now() - STILL_WATCHING, kind="draft")
    card = recent.filter(data__draft_id=draft_id).last()
    return card if card and card.data.get("awaits_outcome") else None


def _is_beside_the_hand_over(post: Selection, data: Values) -> bool:
    """Whether this is a receipt or an earlier card, which must not repeat the text that another message hands over."""
    if "updates" not in data:
        return bool(data.get("is_receipt") or (data.get("awaits_outcome") and post.is_apart))
    return not Notice.objects.for_chat(post.draft.chat_id).filter(kind="hand_over", message_id=data["updates"]).exists()


def _as_sent(post: Selection) -> list[Variant]:
    """What a card that offers no consent shows: what each account got or is getting, or else what it would have."""
    return post.variants([each for each in post.deliveries if each.is_frozen] or post.deliveries) or post.still_to_go()


def _progress(post: Selection, delivery: Delivery) -> Values:
    return {
        "account": post.account_of(delivery),
        "delivery": delivery,
        "hold": open_hold(delivery),
        "is_unsure": delivery.status != Draft.Status.PUBLISHED and open_attempt(delivery),
        "numbers": Numbers.of(delivery.metrics),
    }


def _overall(deliveries: list[Delivery]) -> Values:
    """What the heading says of accounts that are on their separate ways."""
    kept = [each for each in deliveries if each.status != Draft.Status.DELETED]
    times, statuses = {each.scheduled_at for each in kept}, {each.status for each in kept}
    is_ahead = statuses == {Draft.Status.SCHEDULED} and all(at and at > timezone.now() for at in times)
    return {
        "out": sum(each.status == Draft.Status.PUBLISHED for each in kept),
        "total": len(deliveries),
        "is_partly_down": any(each.is_partly_down for each in deliveries),
        "needs_answer": Draft.Status.HELD in statuses,
        "are_all_ahead": is_ahead,
        "share_a_time": is_ahead and len(times) == 1 and len(kept) == len(deliveries),
        "now": timezone.now(),
    }


def _choices(post: Selection, waiting: list[Variant], asked: int | None, option: int) -> Values:
    """The toggles and sets, and the one account whose text and options are being set."""
    connected, chosen = post.accounts.connected, post.connections
    served = {post.account_of(each) for each in post.deliveries if is_touched(each)}
    toggles = ({"account": account, "is_on": account in chosen} for account in connected if account not in served)
    sets = sets_of(post.draft.chat_id, post.accounts) if len(connected) > 1 else {}
    tailored = next((each for each in waiting if each.connection.pk == asked), None)
    options = options_of(tailored) if tailored else []
    can_write = has_model(post.draft.chat)
    return {
        "toggles": Names(post.accounts).in_rows(toggles),
        "own_set": next((each for each, members in sets.items() if members == chosen), None),
        "other_sets": [each for each, members in sets.items() if members and members != chosen],
        "is_default": chosen == post.accounts.default,
        "has_options": any(each.options for each in waiting if each.connection.is_connected),
        "tailored": tailored,
        "options": options,
        "option": options[option] if option < len(options) else None,
        "option_index": option,
        "has_model": can_write,
        "picture_price": post.draft.chat.picture_price if can_write else None,
    }


def _also_delayed(delivery: Delivery) -> int:
    others = scheduling.queue_of(delivery.chat_id).filter(connection=delivery.connection_id).exclude(pk=delivery.pk)
    return others.filter(last_error=delivery.last_error).count() if delivery.last_error else 0


def _reply_in_x_url(variants: list[Variant]) -> str:
    for variant in sorted(variants, key=lambda each: not each.rules.has_composer):
        if link := find_post_link(variant.delivery.reply_url or variant.draft.source_url):
            return x_composer(in_reply_to=str(link.id), text=variant.pieces[0].text)
    return ""
