"""What the user has put under their own posts: where a follow-up goes, and what is no reaction."""

from django.db.models import Q, QuerySet

from publishing.models import Attempt, Draft, Part
from publishing.variants import override_for


def move_to_end(draft: Draft) -> None:
    """Put a follow-up under those that have gone out since it was written. Once it may be out, it stays put."""
    if not draft.reply_url or draft.is_answer:
        return
    if Attempt.objects.for_chat(draft.chat_id).filter(part__draft=draft).exclude(outcome=Attempt.Outcome.UNSENT):
        return
    while under := [each for each in _published_under(draft.chat_id, draft.reply_url) if not each.is_answer]:
        draft.reply_url = under[-1].live_parts[-1].url
    Draft.objects.for_chat(draft.chat_id).filter(pk=draft.pk).update(reply_url=draft.reply_url)


def own_reactions(part: Part) -> dict[str, int]:
    """How many of the replies and quotes that a network counts for a post are the user's own."""
    draft = part.draft
    replies = [draft] if any(each.position == part.position + 1 for each in draft.live_parts) else []
    replies += _published_under(draft.chat_id, part.url)
    quoting = Q(position=0, draft__quote=Draft.Quote.NATIVE, draft__source_url=part.url)
    if part.x_id:  # X makes a quote of a link to a post, too
        about = Q(position=0, draft__source_id=part.x_id) & ~Q(draft__quote=Draft.Quote.NONE)
        quoting = Q(x_id__isnull=False) & (about | Q(text__contains=f"/status/{part.x_id}"))
    return {
        "reply_count": sum(map(_is_counted, replies)),
        "quote_count": _up(draft.chat_id).filter(quoting).count(),
    }


def _is_counted(reply: Draft) -> bool:
    """Mastodon counts only the replies that anybody can see."""
    options = override_for(reply, reply.connection).get("options", {}) if reply.connection else {}
    return options.get("visibility") not in ("private", "direct")


def _published_under(chat_id: int, url: str) -> list[Draft]:
    """The user's own replies to a post that are up, oldest first."""
    replies = Draft.objects.for_chat(chat_id).filter(reply_url=url, parts__in=_up(chat_id).filter(position=0))
    return list(replies.order_by("pk").prefetch_related("parts")) if url else []


def _up(chat_id: int) -> QuerySet[Part]:
    return Part.objects.for_chat(chat_id).filter(removed_at=None).exclude(remote_id="")
