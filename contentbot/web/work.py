"""The use cases that call another service, as jobs."""

from django.urls import reverse

from contentbot.web.jobs import Outcome, job
from publishing.delivery import takedown
from publishing.mentions import answering
from publishing.writer import composing, drafting
from tenants.context import Context
from twitter.articles import reading, summaries
from twitter.models import Item
from twitter.watchlist import watching
from twitter.watchlist.adding import Watched

_MOST_NAMED = 10


@job("web_read", doing="Fetching the article")
def read_article(context: Context, *, item_id: int) -> Outcome:
    reading.read_item(context, Item.objects.for_chat(context.chat_id).get(pk=item_id))
    return Outcome(reverse("web:item", args=[item_id]))


@job("web_summarise", doing="Summarising")
def summarise(context: Context, *, item_id: int) -> Outcome:
    summaries.summarise(context, Item.objects.for_chat(context.chat_id).get(pk=item_id))
    return Outcome(reverse("web:item", args=[item_id]))


@job("web_draft", doing="Writing a draft")
def draft_from_item(context: Context, *, item_id: int) -> Outcome:
    draft = composing.draft_from_item(context, item_id)
    is_unread = reading.is_unread(Item.objects.for_chat(context.chat_id).get(pk=item_id))
    return _to_draft(draft.pk, "The article could not be read, so this goes by its headline." if is_unread else "")


@job("web_rewrite", doing="Rewriting")
def rewrite(context: Context, *, draft_id: int, revision: int, instruction: str) -> Outcome:
    drafting.rewrite(context, draft_id, revision, instruction=instruction)
    return _to_draft(draft_id, "Rewritten. Undo, in the menu, brings back what you had.")


@job("web_answer", doing="Writing an answer")
def suggest_answer(context: Context, *, mention_id: int) -> Outcome:
    return _to_draft(answering.suggest_answer(context, mention_id).pk)


@job("web_take_down", doing="Taking it down")
def take_down(context: Context, *, draft_id: int) -> Outcome:
    takedown.take_down(context, draft_id)
    return _to_draft(draft_id)


@job("web_watch", doing="Looking it up")
def watch(context: Context, *, text: str) -> Outcome:
    return _report(watching.watch(context, text))


@job("web_accept_offer", doing="Adding the accounts")
def accept_offer(context: Context, *, offer_id: int) -> Outcome:
    return _report(watching.accept_offer(context, offer_id))


def _to_draft(draft_id: int, text: str = "") -> Outcome:
    return Outcome(reverse("web:draft", args=[draft_id]), text)


def _report(watched: Watched) -> Outcome:
    lists = {
        "Watching from now on": watched.added,
        "Already watching": watched.already,
        "Left paused or removed, as you had them": watched.left_off,
        "Not found on X": watched.unknown,
        "Taken for plain words, as an X handle needs its @": watched.words,
    }
    lines = [f"{name}: {why}" for name, why in watched.failed]
    for heading, names in lists.items():
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        lines += [f"{heading}: {', '.join(names[:_MOST_NAMED])}{more}."] if names else []
    return Outcome(reverse("web:sources"), "\n".join(lines), is_error=bool(watched.failed or watched.unknown))
