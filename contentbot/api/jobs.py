"""Slow work for a token, on the interactive queue. It stops at the budget, like all that the user did not ask for."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import transaction

from contentbot.api import limits, proposals, rights, tokens
from contentbot.api.errors import ApiError, explain
from contentbot.api.models import ApiJob, ApiToken
from contentbot.bot import routes
from contentbot.bot.chat import Chat, queue_jobs
from contentbot.bot.models import Job
from publishing import composing
from publishing.media.attaching import attach, stored
from publishing.pricing import held_back
from tenants import budget
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.ledger import x_price
from tenants.models import Tenant
from twitter import watching
from twitter.handles import find_post_link
from twitter.models import Tweet
from twitter.naming import sort_names

Result = dict[str, Any]
Work = Callable[..., Result]

# A post, its newest version, the post that it quotes, and its picture.
_MOST_READS_A_DRAFT = 4


def start(token: ApiToken, work: routes.Handler, *, upload: bytes = b"", **args: Any) -> ApiJob:
    """Queue `work(context, row, **args)`. Call this inside `tokens.writing`."""
    own = ApiJob.objects.for_chat(token.chat_id)
    if own.exclude(job=None).count() >= limits.MAX_WAITING_JOBS:
        message = f"{limits.MAX_WAITING_JOBS} jobs are waiting, which is the limit. Wait for one to finish."
        raise ApiError("rate_limited", message, headers={"Retry-After": "5"})
    limits.count_job(token.chat_id)
    row = own.create(token=token, name=routes.name_of(work), upload=upload)
    content = {"args": {"row_id": row.pk, **args}, "question": None, "is_polled": True}
    row.job = Job.objects.for_chat(token.chat_id).create(name=row.name, sealed=Job.seal(token.chat_id, content))
    row.save(update_fields=["job"])
    queue_jobs(token.chat_id)
    return row


def require_budget_to_draft(user: Tenant, *, reads_x: bool) -> None:
    if reads_x:
        limits.require_budget(user, _MOST_READS_A_DRAFT * x_price("post_read"))
    if not budget.can_pay_model(user, held_back=held_back(user.chat_id)):
        raise budget.OverBudget


def require_budget_to_watch(user: Tenant, source: str) -> None:
    if sort_names(source).handles:
        limits.require_budget(user, x_price("user_read"))


def _job(name: str) -> Callable[[Work], routes.Handler]:
    """Declare a job whose result or failure is stored for its token, and not said in the chat."""

    def declare(work: Work) -> routes.Handler:
        def run(chat: Chat, context: Context, *, row_id: int, **args: Any) -> None:
            rows = ApiJob.objects.for_chat(chat.id).filter(pk=row_id)
            context.is_unasked, context.held_back = True, held_back(chat.id)
            try:
                row = rows.select_related("token__chat").get()
                tokens.require_working(row.token)
                outcome: Result = {"result": work(context, row, **args)}
            except Exception as error:
                refusal = explain(error)
                outcome = {"error_code": refusal.code, "error": str(refusal)}
            # Before anyone can see that it is done, and start more on the same money.
            context.record_spend()
            rows.update(upload=b"", **outcome)

        return routes.job(name)(run)

    return declare


@_job("api_draft_from_link")
def draft_from_link(context: Context, row: ApiJob, *, url: str, form: str, instruction: str) -> Result:
    context.check_wanted()
    require_budget_to_draft(context.tenant, reads_x=bool(find_post_link(url)))
    draft = composing.draft_from_link(context, url, form=composing.Form(form), instruction=instruction)
    return _propose(row.token, draft.pk)


@_job("api_draft_from_item")
def draft_from_item(context: Context, row: ApiJob, *, item_id: int, form: str, instruction: str) -> Result:
    context.check_wanted()
    require_budget_to_draft(context.tenant, reads_x=bool(Tweet.objects.for_chat(row.chat_id).get(pk=item_id).x_id))
    draft = composing.draft_from_item(context, item_id, form=composing.Form(form), instruction=instruction)
    return _propose(row.token, draft.pk)


@_job("api_add_media")
def add_media(context: Context, row: ApiJob, *, draft_id: int, revision: int, part: int, alt_text: str) -> Result:
    with tempfile.NamedTemporaryFile() as file:
        file.write(row.upload)
        file.flush()
        with stored(row.chat_id, Path(file.name)) as (media, note), tokens.writing(row.token):
            rights.draft_to_change(row.token, draft_id, revision)
            media.alt_text = alt_text
            attach(row.chat_id, draft_id, revision, media, position=part)
            proposals.note_change(row.token, draft_id)
    return {"draft_id": draft_id, "note": note or None}


@_job("api_add_source")
def add_source(context: Context, row: ApiJob, *, source: str, threshold: int | None) -> Result:
    if sort_names(source).handles:
        context.check_wanted()
    require_budget_to_watch(context.tenant, source)
    watched = watching.watch(context, source, threshold=threshold)
    if not watched.ids:
        raise InvalidInput(watched.failed[0][1] if watched.failed else "That account was not found on X.")
    proposals.note_change_of_sources(row.token)
    return {"source_id": watched.ids[0], "note": "It was already being watched." if watched.already else None}


@transaction.atomic
def _propose(token: ApiToken, draft_id: int) -> Result:
    """The draft is written and paid for, so the user gets it even if the token has been revoked meanwhile."""
    proposals.propose(token, draft_id)
    return {"draft_id": draft_id}
