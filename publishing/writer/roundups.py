"""One post or thread from several saved items. The model writes only the words: each link is the item's own."""

from collections.abc import Sequence

from django.db import transaction

from publishing.drafts.edit import create_draft
from publishing.drafts.subjects import Subject, headline_of
from publishing.models import Draft
from publishing.networks.base import Rules
from publishing.writer import prompts
from publishing.writer.composing import Form
from publishing.writer.drafting import save_written
from publishing.writer.generation import usual_rules, write_parts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.parsing.languages import name_of
from twitter.articles.reading import is_thin, read_articles
from twitter.digests.saving import MAX_IN_ROUNDUP, saved_items
from twitter.models import Item

_TEXT_OF_EACH = 2000
# Less room than this says nothing about an item.
_SHORTEST_LINE = 30
_BETWEEN = "\n\n"


def draft_roundup(context: Context, item_ids: Sequence[int], *, form: Form) -> Draft:
    """In the order in which they were saved. With no model, each item is its headline and its link."""
    chosen = saved_items(context.chat_id).filter(pk__in=item_ids)
    items = list(chosen.reverse())
    if not 2 <= len(items) <= MAX_IN_ROUNDUP:
        raise InvalidInput(f"Choose from 2 to {MAX_IN_ROUNDUP} saved items for a roundup.")
    # Of a post on X, only the link may be left.
    worded = [item for item in items if item.whole_text] if context.has_model else []
    opening, lines = _write(context, items, worded, form) if worded else ([], {})
    entries = [f"{lines.get(item) or headline_of(item)} {Subject.of(item).url}".strip() for item in items]
    texts = [*opening, *filter(None, entries)]
    texts = [_BETWEEN.join(texts)] if form == Form.POST else texts
    with transaction.atomic():
        chosen.update(is_in_roundup=False)
        return save_written(context, texts) if worded else create_draft(context.tenant, texts)


def _write(context: Context, items: list[Item], worded: list[Item], form: Form) -> tuple[list[str], dict[Item, str]]:
    """A thread's opening post, if it is one, and the words for each item."""
    rules, is_thread = usual_rules(context), form == Form.THREAD
    if is_thread:
        limits = [rules.usual_limit, *(rules.usual_limit - _room_for_link(rules, item) for item in worded)]
    else:
        taken = sum(_room_for_link(rules, item) + len(_BETWEEN) for item in items)
        limits = [(rules.usual_limit - taken) // len(worded)] * len(worded)
    if min(limits) < _SHORTEST_LINE:
        raise InvalidInput("Those links leave too little room for words. Choose fewer items, or make it a thread.")
    read_articles(context, [item for item in worded if is_thin(item)])
    request: dict[str, object] = {
        "task": prompts.ROUNDUP_THREAD if is_thread else prompts.ROUNDUP,
        # Not a list, whose end would be cut off for a model with little room.
        "source": {
            str(number): {"author": item.byline, "title": item.title, "text": item.full_text[:_TEXT_OF_EACH]}
            for number, item in enumerate(worded, start=1)
        },
        "language": name_of(context.tenant.language),
    }
    texts = write_parts(context, request, rules=rules, limits=limits, users_own="")
    return texts[: -len(worded)], dict(zip(worded, texts[-len(worded) :], strict=True))


def _room_for_link(rules: Rules, item: Item) -> int:
    return rules.length(f" {Subject.of(item).url}")
