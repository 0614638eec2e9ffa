"""Mentions as an inbox: which are unanswered, and who is answering or has answered each."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from publishing.delivery.states import drafts_with, standing_drafts
from publishing.models import Draft, Mention
from tenants.actors import current_actor
from tenants.models import Member

# Someone who began an answer and has no draft by now has turned to other things.
TAKEN_FOR = timedelta(minutes=30)


class Entry(NamedTuple):
    mention: Mention
    answer: Draft | None
    answerer: Member | None


def unanswered(chat_id: int) -> QuerySet[Mention]:
    """Select those with no answer out, newest first. An answer that was made on the network itself is not seen."""
    published = drafts_with(chat_id, Draft.Status.PUBLISHED).exclude(reply_url="").filter(reply_url=OuterRef("url"))
    kept = Mention.objects.for_chat(chat_id).exclude(author="").filter(connection__disconnected_at=None)
    waiting = kept.filter(~Exists(published), is_dismissed=False)
    return waiting.select_related("connection", "taken_by").order_by("-posted_at", "pk")


def with_answers(chat_id: int, mentions: Iterable[Mention]) -> list[Entry]:
    """Pair each with its answer: one that is out, or else the latest. It takes as many queries for any number."""
    mentions = list(mentions)
    drafts = standing_drafts(chat_id).filter(reply_url__in=[each.url for each in mentions if each.url])
    drafts = drafts.select_related("author").prefetch_related("deliveries").order_by("pk")
    answers = {draft.reply_url: draft for draft in sorted(drafts, key=lambda draft: bool(draft.published_at))}
    return [
        Entry(each, answer := answers.get(each.url), answer.author if answer else answerer_of(each))
        for each in mentions
    ]


def answerer_of(mention: Mention) -> Member | None:
    """Who has lately begun an answer that is not a draft yet."""
    return mention.taken_by if mention.taken_at and mention.taken_at > timezone.now() - TAKEN_FOR else None


def take(mention: Mention) -> Member | None:
    """Note that the actor is answering it, unless a colleague is. Returns that colleague."""
    member, other = current_actor().member, answerer_of(mention)
    if other and other != member:
        return other
    if member:
        Mention.objects.for_chat(mention.chat_id).filter(pk=mention.pk).update(taken_by=member, taken_at=timezone.now())
    return None


def dismiss(chat_id: int, mention_id: int, *, is_dismissed: bool = True) -> None:
    if not Mention.objects.for_chat(chat_id).filter(pk=mention_id).update(is_dismissed=is_dismissed):
        raise Mention.DoesNotExist


def other_answers(draft: Draft) -> list[Draft]:
    """Find the other drafts that answer the same post, and are out or may yet be."""
    if not draft.is_answer:
        return []
    others = standing_drafts(draft.chat_id).filter(reply_url=draft.reply_url).exclude(pk=draft.pk)
    return list(others.select_related("author").prefetch_related("deliveries").order_by("pk"))
