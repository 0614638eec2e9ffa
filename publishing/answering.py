"""Drafts that answer someone else's post. Like any other, one goes out only with the user's consent."""

import re
from enum import StrEnum, auto

from django.db import transaction

from publishing import prompts
from publishing.copies import copies_of, is_touched, unbind
from publishing.drafting import write_out
from publishing.drafts import changing, create_draft, unsent_part
from publishing.models import Draft, Mention
from publishing.networks import rules_of
from publishing.text.dividers import divide
from publishing.text.length import LIMIT
from publishing.variants import best_quote, chosen_accounts, opening_for, set_override, share_quote
from publishing.writing import write
from tenants.clients.model import Attachment
from tenants.connections import Accounts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant

_HANDLE = re.compile(r"(?<!\w)@(\w+)")


class Stance(StrEnum):
    """How a draft stands to the post that it is about."""

    REPLY = auto()
    QUOTE = auto()
    POST = auto()


def stance_of(draft: Draft) -> Stance:
    return Stance.REPLY if draft.reply_url else Stance.POST if draft.quote == Draft.Quote.NONE else Stance.QUOTE


def replier_for(accounts: Accounts, draft: Draft) -> Connection | None:
    """Find the account that would answer its source: the one that was mentioned, or else a chosen one if it can."""
    if not draft.source_url:
        return None
    mentions = Mention.objects.for_chat(draft.chat_id)
    same_post = mentions.filter(x_id=draft.source_id) if draft.source_id else mentions.filter(url=draft.source_url)
    mentioned = accounts.among(same_post.values_list("connection", flat=True))
    chosen, named = chosen_accounts(accounts, draft), set(_HANDLE.findall(draft.source_text.lower()))
    for connection in sorted(accounts.connected, key=lambda each: (each not in mentioned, each not in chosen)):
        rules = rules_of(connection)
        is_invited = connection in mentioned or connection.handle.lower() in named
        is_heard = connection in mentioned or rules.names_author(draft.source_url)
        if rules.can_reply(draft.source_url) and is_heard and (is_invited or not rules.replies_by_invitation):
            return connection
    return None


def can_switch(accounts: Accounts, draft: Draft) -> bool:
    if draft.original_id or not (draft.is_answer or replier_for(accounts, draft)):
        return False
    return not any(map(is_touched, (draft, *copies_of(draft))))


def set_stance(tenant: Tenant, draft_id: int, revision: int, stance: Stance) -> None:
    """A reply is for one account. A draft that stops being one is for the user's usual accounts again."""
    with changing(tenant.chat_id, draft_id, revision) as draft:
        accounts, part = Accounts(tenant), unsent_part(draft, 0)
        replier = replier_for(accounts, draft)
        if not can_switch(accounts, draft) or (stance == Stance.REPLY and replier is None):
            raise InvalidInput("None of your accounts can answer that post from here.")
        opening = opening_for(rules_of(replier), draft.source_url) if replier else ""
        unbind(draft)
        if stance == Stance.REPLY and replier:
            draft.accounts, draft.reply_url = [replier.pk], draft.source_url
            part.text = opening + part.text.removeprefix(opening)
        elif draft.reply_url:
            draft.accounts, draft.reply_url = [each.pk for each in accounts.default], ""
            part.text = part.text.removeprefix(opening)
        part.save(update_fields=["text"])
        is_quote = stance == Stance.QUOTE
        share_quote(draft, best_quote(draft, chosen_accounts(accounts, draft)) if is_quote else Draft.Quote.NONE)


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
    answers = Draft.objects.for_chat(mention.chat_id).filter(reply_url=mention.url, original=None)
    return answers.exclude(status__in=[Draft.Status.DELETED, Draft.Status.TAKEN_DOWN]).last()


@transaction.atomic
def draft_answer(tenant: Tenant, mention_id: int, text: str, *, is_models: bool = False) -> Draft:
    """Make the words a reply from the account that was mentioned."""
    mention = answerable(tenant, mention_id)
    rules = rules_of(mention.connection)
    opening = opening_for(rules, mention.url)
    text = opening + text.removeprefix(opening)
    draft = create_draft(
        tenant,
        divide(text),
        accounts=[mention.connection_id],
        reply_url=mention.url,
        source_url=mention.url,
        source_text=mention.text,
        source_id=mention.x_id,
        source_author_id=mention.x_author_id,
        origin=Draft.Origin.MODEL if is_models else Draft.Origin.WRITTEN,
        model_text=text if is_models else "",
    )
    set_override(draft, mention.connection, options=rules.options_for_answer(mention.extras))
    draft.save(update_fields=["overrides"])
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
    text = write(context, request, limit=min(LIMIT, rules.limit - rules.length(opening_for(rules, mention.url))))
    return draft_answer(context.tenant, mention_id, text, is_models=True)


def answer_aloud(context: Context, mention_id: int, note: Attachment) -> Draft:
    """Make a voice note the answer."""
    answerable(context.tenant, mention_id)
    return draft_answer(context.tenant, mention_id, "\n---\n".join(write_out(context, note)), is_models=True)
