"""Slow work for a token. It stops at the budget, like all that the user did not ask for."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from contentbot.api import limits, proposals, tokens
from contentbot.api.errors import ApiError, explain
from contentbot.api.models import ApiJob, ApiToken
from contentbot.jobs.models import Job
from contentbot.jobs.queue import runners
from publishing.media.attaching import attach, stored
from publishing.schedule.pricing import held_back
from publishing.writer import composing
from tenants.billing import budget
from tenants.billing.ledger import x_price
from tenants.context import Context, open_context
from tenants.errors import InvalidInput
from tenants.models import Tenant
from twitter.articles.reading import is_unread
from twitter.models import Item
from twitter.polling.readers import is_billed
from twitter.sources.x.handles import find_post_link
from twitter.watchlist import watching
from twitter.watchlist.naming import sort_names

Result = dict[str, Any]
Work = Callable[..., Result]

works: dict[str, Work] = {}
_names: dict[Work, str] = {}

# A post, its newest version, the post that it quotes, and its picture.
_MOST_READS_A_DRAFT = 4


def start(token: ApiToken, work: Work, *, upload: bytes = b"", **args: Any) -> ApiJob:
    """Queue `work(context, row, **args)`. Call this inside `tokens.writing`."""
    own = ApiJob.objects.for_chat(token.chat_id)
    if own.exclude(job=None).count() >= limits.MAX_WAITING_JOBS:
        message = f"{limits.MAX_WAITING_JOBS} jobs are waiting, which is the limit. Wait for one to finish."
        raise ApiError("rate_limited", message, headers={"Retry-After": "5"})
    limits.count_job(token.chat_id)
    row = own.create(token=token, name=_names[work], upload=upload)
    sealed = Job.seal(token.chat_id, {"args": {"row_id": row.pk, **args}})
    row.job = Job.objects.for_chat(token.chat_id).create(door=Job.Door.API, name=row.name, sealed=sealed)
    row.save(update_fields=["job"])
    return row


def require_budget_to_draft(user: Tenant, *, reads_x: bool) -> None:
    if reads_x:
        limits.require_budget(user, _MOST_READS_A_DRAFT * x_price("post_read"))
    if not budget.can_pay_model(user, held_back=held_back(user.chat_id)):
        raise budget.OverBudget


def require_budget_to_watch(user: Tenant, source: str) -> None:
    if sort_names(source).handles:
        limits.require_budget(user, x_price("user_read"))


def _run(job: Job, was_cut_off: bool) -> None:
    """The outcome is stored for the token, and not said in the chat. A job that ends with none reads as cut off."""
    if was_cut_off:
        return
    rows = ApiJob.objects.for_chat(job.chat_id).filter(job=job)
    try:
        args = job.unseal()["args"]
        row = rows.select_related("token__chat").get(pk=args.pop("row_id"))
        tokens.require_working(row.token)
        # Closing the context records what was spent, before anyone can see that the job is done and start more.
        with open_context(job.chat_id, seconds=settings.JOB_SECONDS) as context:
            context.is_unasked, context.held_back = True, held_back(job.chat_id)
            outcome: Result = {"result": works[job.name](context, row, **args)}
    except Exception as error:
        refusal = explain(error)
        outcome = {"error_code": refusal.code, "error": str(refusal)}
    rows.update(upload=b"", **outcome)


runners[Job.Door.API] = _run


def _job(name: str) -> Callable[[Work], Work]:
    """The name is stored with each waiting job, so it never changes."""

    def declare(work: Work) -> Work:
        works[name], _names[work] = work, name
        return work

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
    item = Item.objects.for_chat(row.chat_id).get(pk=item_id)
    require_budget_to_draft(context.tenant, reads_x=is_billed(item.source))
    draft = composing.draft_from_item(context, item_id, form=composing.Form(form), instruction=instruction)
    item.refresh_from_db()
    note = f"Its article could not be read, so this is from the headline. {item.page_error}"
    return _propose(row.token, draft.pk) | {"note": note if is_unread(item) else None}


@_job("api_add_media")
def add_media(context: Context, row: ApiJob, *, draft_id: int, revision: int, part: int, alt_text: str) -> Result:
    with tempfile.NamedTemporaryFile() as file:
        file.write(row.upload)
        file.flush()
        with stored(row.chat_id, Path(file.name)) as (media, note), tokens.writing(row.token):
            proposals.draft_to_change(row.token, draft_id, revision)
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
