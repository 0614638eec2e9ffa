"""Drafts, the queue and published posts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from django.db.models import QuerySet
from django.utils import timezone

from contentbot.api import inputs, jobs, limits, outputs, presenting, proposals, tokens
from contentbot.api.errors import ApiError
from contentbot.api.models import ApiJob, ApiToken, Proposal
from publishing.accounts import addressing
from publishing.delivery.states import drafts_with
from publishing.drafts import deleting, edit
from publishing.drafts.rights import Right
from publishing.media.attaching import detach
from publishing.models import Draft
from publishing.results.published import published_rows
from publishing.schedule import scheduling
from publishing.schedule.pricing import require_within_budget
from publishing.schedule.times import parse_when
from tenants.errors import InvalidInput
from tenants.keys.keytext import looks_like_key
from tenants.llm.model_choice import has_model
from tenants.models import Tenant
from tenants.parsing.validation import require_valid_text, within
from twitter.polling.readers import is_billed
from twitter.sources.x.handles import find_post_link

_STATUSES: dict[str, Sequence[str]] = {"draft": Draft.UNSCHEDULED, "scheduled": Draft.QUEUED}
_DATE_LENGTH = len("2027-01-31")


def list_drafts(token: ApiToken, asked: inputs.DraftFilter) -> outputs.Page[outputs.DraftSummary]:
    rows: QuerySet[Draft]
    if asked.status == "any":
        rows = Draft.objects.for_chat(token.chat_id).filter(deleted_at=None)
    elif asked.status == "deleted":
        rows = deleting.deleted_drafts(token.chat_id)
    else:
        rows = drafts_with(token.chat_id, *_STATUSES.get(asked.status, [asked.status]))
    return presenting.page(presenting.for_showing(rows).order_by("-pk"), asked, presenting.summary)


def list_queue(token: ApiToken, paging: inputs.Paging) -> outputs.Page[outputs.DraftSummary]:
    return presenting.page(presenting.for_showing(scheduling.queued_posts(token.chat_id)), paging, presenting.summary)


def list_posts(token: ApiToken, paging: inputs.Paging) -> outputs.Page[outputs.Post]:
    posts = published_rows(token.chat_id)
    newest_first = (
        posts.select_related("connection", "draft").prefetch_related("parts").order_by("-published_at", "-pk")
    )
    return presenting.page(newest_first, paging, presenting.post)


def get_draft(token: ApiToken, draft_id: int) -> outputs.Draft:
    return presenting.draft(token.chat, draft_id)


def get_job(token: ApiToken, job_id: int) -> outputs.Job:
    return presenting.job(ApiJob.objects.for_chat(token.chat_id).defer("upload").select_related("job").get(pk=job_id))


def create_draft(token: ApiToken, asked: inputs.NewDraft) -> outputs.Draft:
    user, texts = token.chat, _texts(asked.parts)
    if not all(text.strip() for text in texts):
        raise InvalidInput("Every part needs some text.")
    when = None if asked.publish_at is None else _when(user, asked.publish_at)
    limits.count_draft(token.chat_id)
    draft = edit.create_draft(user, texts, accounts=_account_ids(user, asked.to or []))
    limits.require_short(draft)
    if when and token.can_schedule:
        _schedule(user, draft, when)
        proposals.propose(token, draft.pk, is_going=when == Proposal.Timing.NOW)
    else:
        proposals.propose(token, draft.pk, suggested=when)
    return get_draft(token, draft.pk)


def draft_from_link(token: ApiToken, asked: inputs.FromLink) -> outputs.Job:
    require_valid_text(asked.url)
    _require_model(token.chat, asked.instruction, reads_x=bool(find_post_link(asked.url)))
    return presenting.job(jobs.start(token, jobs.draft_from_link, **dict(asked)))


def draft_from_item(token: ApiToken, asked: inputs.FromItem) -> outputs.Job:
    item = presenting.items_of(token.chat_id).get(pk=asked.item_id)
    _require_model(token.chat, asked.instruction, reads_x=is_billed(item.source))
    return presenting.job(jobs.start(token, jobs.draft_from_item, **dict(asked)))


def add_media(token: ApiToken, asked: inputs.NewMedia) -> outputs.Job:
    if not 0 <= asked.part < len(proposals.draft_to_change(token, asked.draft_id, asked.revision).pieces):
        raise InvalidInput(f"That draft has no part {asked.part}. The first is 0.")
    if len(asked.content) > limits.MAX_UPLOAD_BYTES:
        raise ApiError("too_large", f"A file can have {limits.MAX_UPLOAD_BYTES // 2**20} MB.")
    _require_no_key(asked.alt_text)
    place = asked.model_dump(exclude={"content"}) | {"alt_text": within(asked.alt_text, inputs.MAX_ALT_TEXT)}
    return presenting.job(jobs.start(token, jobs.add_media, upload=asked.content, **place))


def remove_media(token: ApiToken, draft_id: int, revision: int, media_id: int) -> outputs.Draft:
    with _changing(token, draft_id, revision):
        detach(token.chat_id, draft_id, revision, media_id=media_id)
    return get_draft(token, draft_id)


def edit_draft(token: ApiToken, draft_id: int, asked: inputs.DraftChange) -> outputs.Draft:
    with _changing(token, draft_id, asked.revision) as draft:
        if not asked.parts and not asked.to:
            raise InvalidInput("Give `parts`, `to` or both.")
        if asked.parts:
            edit.retype(token.chat_id, draft_id, draft.revision, texts=_texts(asked.parts))
            draft.refresh_from_db()
        if asked.to:
            chosen = _account_ids(token.chat, asked.to)
            addressing.choose_accounts(token.chat, draft_id, draft.revision, connection_ids=chosen)
            draft.refresh_from_db()
        limits.require_short(draft)
    return get_draft(token, draft_id)


def schedule_draft(token: ApiToken, draft_id: int, asked: inputs.Timing) -> outputs.Draft:
    is_going = asked.publish_at == Proposal.Timing.NOW
    with _changing(token, draft_id, asked.revision, Right.CONSENT, is_going=is_going) as draft:
        _schedule(token.chat, draft, _when(token.chat, asked.publish_at))
    return get_draft(token, draft_id)


def unschedule_draft(token: ApiToken, draft_id: int, asked: inputs.AsSeen) -> outputs.Draft:
    with _changing(token, draft_id, asked.revision, Right.UNSCHEDULE):
        scheduling.unschedule(token.chat_id, draft_id, asked.revision)
    return get_draft(token, draft_id)


def delete_draft(token: ApiToken, draft_id: int, asked: inputs.AsSeen) -> outputs.Draft:
    with _changing(token, draft_id, asked.revision, Right.DELETE):
        deleting.delete_draft(token.chat_id, draft_id, asked.revision)
    return get_draft(token, draft_id)


@contextmanager
def _changing(
    token: ApiToken, draft_id: int, revision: int, right: Right = Right.CHANGE, *, is_going: bool = False
) -> Iterator[Draft]:
    with tokens.writing(token):
        yield proposals.draft_to_change(token, draft_id, revision, right).draft
        proposals.note_change(token, draft_id, is_going=is_going)


def _schedule(user: Tenant, draft: Draft, when: datetime | str) -> None:
    if when == Proposal.Timing.NEXT_SLOT:
        scheduling.schedule_in_next_slots(user, draft.pk, draft.revision)
    else:
        scheduling.schedule(user, draft.pk, draft.revision, at=when if isinstance(when, datetime) else None)
    require_within_budget(user, draft.pk)


def _when(user: Tenant, text: str) -> datetime | str:
    if text in Proposal.Timing.values:
        return text
    with suppress(ValueError, OverflowError):
        if len(text) > _DATE_LENGTH:
            moment = datetime.fromisoformat(text)
            exact = moment.astimezone(UTC) if moment.tzinfo else moment
            return parse_when(exact.isoformat(timespec="seconds"), zone=user.zone, now=timezone.now()).at
    raise InvalidInput("`publish_at` is now, next-slot or an ISO 8601 time, such as 2027-03-14T09:00:00Z.")


def _account_ids(user: Tenant, names: Sequence[str]) -> list[int]:
    return sorted({addressing.find_account(user, name).pk for name in names})


def _texts(parts: Sequence[inputs.NewPart]) -> list[str]:
    _require_no_key(*(part.text for part in parts))
    return [part.text for part in parts]


def _require_no_key(*texts: str) -> None:
    if any(map(looks_like_key, texts)):
        raise InvalidInput("The text holds what looks like a key or a token, so none of it was kept.")


def _require_model(user: Tenant, instruction: str, *, reads_x: bool) -> None:
    require_valid_text(instruction)
    _require_no_key(instruction)
    if not has_model(user):
        raise InvalidInput("That needs a model, which the user can add in /settings.")
    jobs.require_budget_to_draft(user, reads_x=reads_x)
