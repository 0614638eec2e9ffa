"""Drafts that answer someone else's post. Like any other, one goes out only with the user's consent."""

import re
from enum import StrEnum, auto

from django.db import transaction
from django.db.models import Q

from publishing.accounts.choosing import choose
from publishing.accounts.variants import best_quote, opening_for
from publishing.delivery.states import is_touched, standing_drafts
from publishing.drafts.cards import outdate_cards
from publishing.drafts.edit import changing, create_draft, put, share_quote
from publishing.drafts.selection import Selection
from publishing.models import Draft, Mention
from publishing.networks import rules_of
from publishing.text.dividers import divide
from publishing.writer import prompts
from publishing.writer.drafting import write_out
from publishing.writer.generation import write
from tenants.clients.llm.model import Attachment
from tenants.connections import Accounts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from twitter.sources.x.handles import find_post_link

_HANDLE = re.compile(r"(?<!\w)@(\w+)")


class Stance(StrEnum):
    """How a draft stands to the post that it is about."""

    REPLY = auto()
    QUOTE = auto()
    POST = auto()


def stance_of(draft: Draft) -> Stance:
    return Stance.REPLY if draft.reply_url else Stance.POST if draft.quote == Draft.Quote.NONE else Stance.QUOTE


def replier_for(selection: Selection) -> Connection | None:
    """Find the account that would answer its source: the one that was mentioned, or else a chosen one if it can."""
    draft, accounts = selection.draft, selection.accounts
    if not draft.source_url:
        return None
    is_same = Q(url__endswith=f"/status/{draft.source_version}") if draft.source_version else Q(url=draft.source_url)
    same_post = Mention.objects.for_chat(draft.chat_id).filter(is_same)
    mentioned = accounts.among(same_post.values_list("connection", flat=True))
    chosen, named = selection.connections, set(_HANDLE.findall(draft.source_text.lower()))
    for connection in sorted(accounts.connected, key=lambda each: (each not in mentioned, each not in chosen)):
        rules = rules_of(connection)
        is_invited = connection in mentioned or connection.handle.lower() in named
        is_heard = connection in mentioned or rules.names_author(draft.source_url)
        if rules.can_reply(draft.source_url) and is_heard and (is_invited or not rules.replies_by_invitation):
            return connection
    return None


def can_switch(selection: Selection) -> bool:
    if selection.only or not (selection.draft.is_answer or replier_for(selection)):
        return False
    return not any(map(is_touched, selection.rows))


def set_stance(tenant: Tenant, draft_id: int, revision: int, stance: Stance) -> None:
    """A reply is for one account. A draft that stops being one is for the user's usual accounts again."""
    with changing(tenant.chat_id, draft_id, revision) as selection:
        draft, replier = selection.draft, replier_for(selection)
        if not can_switch(selection) or (stance == Stance.REPLY and replier is None):
            raise InvalidInput("None of your accounts can answer that post from here.")
        opening = opening_for(rules_of(replier), draft.source_url) if replier else ""
        first, *rest = selection.pieces
        if stance == Stance.REPLY and replier:
            choose(selection, [replier])
            draft.reply_url, first = draft.source_url, first._replace(text=opening + first.text.removeprefix(opening))
        elif draft.reply_url:
            choose(selection, selection.accounts.default)
            draft.reply_url, first = "", first._replace(text=first.text.removeprefix(opening))
        put(selection, [first, *rest])
        share_quote(selection, best_quote(draft, selection.connections) if stance == Stance.QUOTE else Draft.Quote.NONE)


def answerable(tenant: Tenant, mention_id: int) -> Mention:
    mention = Mention.objects.for_chat(tenant.chat_id).exclude(author="").get(pk=mention_id)
    mention.connection = Accounts(tenant).require(mention.connection_id)
    if not can_answer(mention):
        why = (
            "That was not public, and an answer from here would be." if mention.is_private else "I cannot answer that."
        )
        raise InvalidInput(f"{why} Open it, and answer it on {mention.connection.network_name}.")
    return mention


def can_answer(mention: Mention) -> bool:
    return not mention.is_private and rules_of(mention.connection).can_reply(mention.url)


def answer_to(mention: Mention) -> Draft | None:
    """Find the latest answer that has not been thrown away."""
    return standing_drafts(mention.chat_id).filter(reply_url=mention.url).last()


@transaction.atomic
def draft_answer(tenant: Tenant, mention_id: int, text: str, *, is_models: bool = False) -> Draft:
    """Make the words a reply from the account that was mentioned."""
    mention = answerable(tenant, mention_id)
    rules = rules_of(mention.connection)
    opening = opening_for(rules, mention.url)
    text = opening + text.removeprefix(opening)
    on_x = find_post_link(mention.url) if mention.author_id else None
    draft = create_draft(
        tenant,
        divide(text),
        accounts=[mention.connection_id],
        reply_url=mention.url,
        source_url=mention.url,
        source_text=mention.text,
        source_version=str(on_x.id) if on_x else "",
        source_author=mention.author_id if on_x else "",
        origin=Draft.Origin.MODEL if is_models else Draft.Origin.WRITTEN,
        model_text=text if is_models else "",
    )
    draft.deliveries.update(options=rules.options_for_answer(mention.extras))
    Mention.objects.for_chat(tenant.chat_id).filter(pk=mention.pk).update(taken_by=None, taken_at=None)
    # The card of any earlier answer now warns of this one.
    outdate_cards(tenant.chat_id, draft__reply_url=mention.url)
    return draft


def suggest_answer(context: Context, mention_id: int) -> Draft:
    """Have the model write the answer."""
    mention = answerable(context.tenant, mention_id)
    rules = rules_of(mention.connection)
    request: dict[str, object] = {
        "task": prompts.ANSWER,
        "source": {"author": mention.author, "text": mention.text},
        "voice": mention.connection.voice,
    }
    room = min(rules.usual_limit, rules.limit - rules.length(opening_for(rules, mention.url)))
    text = write(context, request, rules=rules, limit=room)
    return draft_answer(context.tenant, mention_id, text, is_models=True)


def answer_aloud(context: Context, mention_id: int, note: Attachment) -> Draft:
    """Make a voice note the answer."""
    texts = write_out(context, note, rules=rules_of(answerable(context.tenant, mention_id).connection))
    return draft_answer(context.tenant, mention_id, "\n---\n".join(texts), is_models=True)
