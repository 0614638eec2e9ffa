"""What the user has put under their own posts: where a follow-up goes, and what is no reaction."""

from django.db.models import Q, QuerySet

from publishing.delivery.states import is_touched
from publishing.models import Delivery, Draft, Part
from twitter.sources.x.handles import find_post_link


def move_to_end(delivery: Delivery) -> None:
    """Put a follow-up under those that have gone out since it was written. Once it may be out, it stays put."""
    if not delivery.reply_url or delivery.draft.is_answer or is_touched(delivery):
        return
    if not Part.objects.for_chat(delivery.chat_id).filter(url=delivery.reply_url).exists():
        return
    while under := [
        each for each in _published_under(delivery.chat_id, delivery.reply_url) if not each.draft.is_answer
    ]:
        delivery.own_reply_url = under[-1].live_parts[-1].url
    Delivery.objects.for_chat(delivery.chat_id).filter(pk=delivery.pk).update(own_reply_url=delivery.own_reply_url)


def own_reactions(delivery: Delivery, part: Part) -> dict[str, int]:
    """How many of the replies and quotes that a network counts for a post are the user's own."""
    replies = [delivery] if any(each.position == part.position + 1 for each in delivery.live_parts) else []
    replies += _published_under(delivery.chat_id, part.url)
    quoting = Q(position=0, delivery__quote=Draft.Quote.NATIVE, delivery__draft__source_url=part.url)
    if on_x := find_post_link(part.url):  # X makes a quote of a link to a post, too
        about = Q(position=0, delivery__draft__source_version=str(on_x.id)) & ~Q(delivery__quote=Draft.Quote.NONE)
        is_there = Q(delivery__connection__network=delivery.connection.network)
        quoting = is_there & (about | Q(text__contains=f"/status/{on_x.id}"))
    return {
        "reply_count": sum(map(_is_counted, replies)),
        "quote_count": _up(delivery.chat_id).filter(quoting).count(),
    }


def _is_counted(reply: Delivery) -> bool:
    """Mastodon counts only the replies that anybody can see."""
    return reply.options.get("visibility") not in ("private", "direct")


def _published_under(chat_id: int, url: str) -> list[Delivery]:
    """The user's own replies to a post that are up, oldest first."""
    is_reply = Q(own_reply_url=url) | Q(own_reply_url="", draft__reply_url=url)
    replies = Delivery.objects.for_chat(chat_id).filter(is_reply, parts__in=_up(chat_id).filter(position=0))
    return list(replies.order_by("pk").select_related("draft").prefetch_related("parts")) if url else []


def _up(chat_id: int) -> QuerySet[Part]:
    return Part.objects.for_chat(chat_id).filter(removed_at=None).exclude(remote_id="")
