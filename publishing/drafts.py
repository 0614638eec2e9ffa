"""Making and changing drafts. Every change names the revision that the user was looking at."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from publishing import history, voice
from publishing.checks import check_storable
from publishing.copies import adapting_in_place, unbind_if_adapted
from publishing.models import Draft, Hold, Media, Part
from publishing.networks import rules_of
from publishing.sources import Source
from publishing.states import (
    Stale,
    back_to_draft,
    goes_itself,
    hold,
    locked,
    mark_changed,
    mark_deleted,
    open_attempt,
    recall_copies,
    require_at_rest,
    require_changeable,
)
from publishing.text.dividers import divide
from publishing.text.matching import new_positions
from publishing.variants import best_quote, chosen_accounts, set_override, share_quote, variants_to_check
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Tenant

MAX_SOURCE_CHARACTERS = 8000


@transaction.atomic
def create_draft(tenant: Tenant, texts: Sequence[str], *, source: Source | None = None, **fields: Any) -> Draft:
    """For the default accounts, unless `accounts` has others. Its length is checked before it can be scheduled."""
    check_storable(texts)
    if source:
        fields |= {
            "source_id": source.id,
            "source_first_id": source.first_id,
            "source_author_id": source.author_id,
            "source_url": source.url,
            "source_text": source.text[:MAX_SOURCE_CHARACTERS],
        }
    draft, accounts = Draft(chat_id=tenant.chat_id, **fields), Accounts(tenant)
    draft.accounts = draft.accounts or [connection.pk for connection in accounts.default]
    if source:
        draft.quote = best_quote(draft, chosen_accounts(accounts, draft))
        for connection in accounts.connected:
            set_override(draft, connection, options=rules_of(connection).options_for_source(source.extras))
    draft.save()
    parts = (Part(draft=draft, position=position, text=text) for position, text in enumerate(texts))
    Part.objects.for_chat(tenant.chat_id).bulk_create(parts)
    return draft


@contextmanager
def changing(chat_id: int, draft_id: int, revision: int | None) -> Iterator[Draft]:
    """The draft, for one change that can be undone. Any consent that it had is withdrawn."""
    with revising(chat_id, draft_id, revision) as draft, history.recording(draft), adapting_in_place(draft):
        yield draft


@contextmanager
def revising(chat_id: int, draft_id: int, revision: int | None) -> Iterator[Draft]:
    """Like `changing`, for a change that Undo does not cover."""
    with locked(chat_id, draft_id, revision) as draft:
        require_changeable(draft)
        recall_copies(draft, mark_changed)
        yield draft
        unbind_if_adapted(draft)
        mark_changed(draft)


def unsent_part(draft: Draft, position: int) -> Part:
    part = draft.parts.get(position=position)
    if part.is_sent:
        raise InvalidInput(f"That part is already on {draft.connection.network_name if draft.connection else 'X'}.")
    return part


def edit_part(chat_id: int, draft_id: int, revision: int | None, *, position: int, text: str) -> None:
    """A line of dashes in the text divides it, and the rest become the parts after this one."""
    text, *rest = divide(text)
    check_storable([text])
    with changing(chat_id, draft_id, revision) as draft:
        part = unsent_part(draft, position)
        # Edits are shown to whatever model the user has later.
        if draft.model_text and part.text != text and not draft.is_private:
            voice.record_correction(chat_id, before=part.text, after=text)
        (kept_at,) = new_positions([part.text], [text, *rest])
        part.text = text
        part.save(update_fields=["text"])
        parts = [part, *_insert_parts(draft, rest, at=position + 1)]
        Media.objects.for_chat(chat_id).filter(part=part).update(part=parts[kept_at])


def add_part(chat_id: int, draft_id: int, revision: int, *, text: str) -> Part:
    with changing(chat_id, draft_id, revision) as draft:
        return _insert_parts(draft, divide(text), at=draft.parts.count())[-1]


def _insert_parts(draft: Draft, texts: Sequence[str], *, at: int) -> list[Part]:
    if not texts:
        return []
    parts = list(draft.parts.all())
    check_storable([*(part.text for part in parts), *texts])
    for part in reversed(parts[at:]):
        part.position += len(texts)
        part.save(update_fields=["position"])
    rows = Part.objects.for_chat(draft.chat_id)
    return [rows.create(draft=draft, position=position, text=text) for position, text in enumerate(texts, start=at)]


def remove_part(chat_id: int, draft_id: int, revision: int, *, position: int) -> None:
    with changing(chat_id, draft_id, revision) as draft:
        if draft.parts.count() == 1:
            raise InvalidInput("That is the only part. Delete the draft instead.")
        part = unsent_part(draft, position)
        history.set_aside(draft, part=part)
        part.delete()
        _renumber(list(draft.parts.all()))


def pieces_of(tenant: Tenant, part: Part) -> list[str]:
    """What Split makes of a part. For several accounts it makes nothing, as each gets its own split unasked."""
    variants = variants_to_check(tenant, part.draft)
    if not goes_itself(part.draft, variants):
        return [part.text]
    return variants[0].split(variants[0].pieces[part.position])


def split_draft(tenant: Tenant, draft_id: int, revision: int) -> None:
    """Turn each part that is too long into several."""
    with changing(tenant.chat_id, draft_id, revision) as draft:
        parts = []
        for part, texts in [(part, pieces_of(tenant, part)) for part in draft.parts.all()]:
            part.text, *rest = texts
            parts += [part, *(Part(chat_id=draft.chat_id, draft=draft, text=text) for text in rest)]
        check_storable([part.text for part in parts])
        for position, part in reversed(list(enumerate(parts))):
            part.position = position
            part.save()


def apply_rewrite(chat_id: int, draft_id: int, revision: int, *, texts: Sequence[str]) -> None:
    with changing(chat_id, draft_id, revision) as draft:
        draft.model_text = "\n\n".join(texts)
        _replace_texts(draft, texts)


def retype(chat_id: int, draft_id: int, revision: int, *, texts: Sequence[str]) -> None:
    """Replace all its words with the user's own."""
    with changing(chat_id, draft_id, revision) as draft:
        draft.model_text = ""
        _replace_texts(draft, texts)


def undo(chat_id: int, draft_id: int, revision: int) -> None:
    """Take back the last change. Like any change, it leaves the draft waiting for consent."""
    with revising(chat_id, draft_id, revision) as draft:
        history.step(draft, forward=False)


def redo(chat_id: int, draft_id: int, revision: int) -> None:
    with revising(chat_id, draft_id, revision) as draft:
        history.step(draft, forward=True)


undo_rewrite = undo


def set_quote(chat_id: int, draft_id: int, revision: int, *, with_link: bool) -> None:
    with changing(chat_id, draft_id, revision) as draft:
        unsent_part(draft, 0)
        share_quote(draft, Draft.Quote.LINK if with_link and draft.source_url else Draft.Quote.NONE)


def delete_draft(chat_id: int, draft_id: int, revision: int) -> None:
    """Nothing more of it goes out. Parts that are already out stay there."""
    with locked(chat_id, draft_id, revision) as draft:
        require_at_rest(draft)
        mark_deleted(draft)


def undelete(chat_id: int, draft_id: int, revision: int) -> None:
    """Bring back a deleted draft. One that had a time still to come, or may be partly out, waits for an answer."""
    with locked(chat_id, draft_id, revision) as draft:
        if draft.status != Draft.Status.DELETED:
            raise Stale(draft.pk)
        recall_copies(draft, mark_changed)
        asked, is_unsure = draft.holds.last(), open_attempt(draft) is not None
        if asked and asked.reason == Hold.Reason.UNKNOWN and is_unsure:
            hold(draft, Hold.Reason.UNKNOWN, asked.detail)
        elif was_restored(draft):
            hold(draft, Hold.Reason.RESTORED)
        elif is_unsure or draft.live_parts or (draft.scheduled_at and draft.scheduled_at > timezone.now()):
            hold(draft, Hold.Reason.CHANGED, "You deleted it, and brought it back.")
        else:
            back_to_draft(draft)
            return
        draft.revision += 1


def was_restored(draft: Draft) -> bool:
    """Whether it, or a copy of it, came back from a backup, and so may be out with no record of that."""
    asked = Hold.objects.for_chat(draft.chat_id).filter(reason=Hold.Reason.RESTORED)
    return asked.filter(Q(draft=draft) | Q(draft__original=draft)).exists()


def deleted_drafts(chat_id: int) -> QuerySet[Draft]:
    deleted = Draft.objects.for_chat(chat_id).filter(status=Draft.Status.DELETED, original=None)
    return deleted.order_by(F("deleted_at").desc(nulls_last=True), "-pk")


def approved_about(chat_id: int, source_first_ids: list[int]) -> list[Draft]:
    return list(
        Draft.objects.for_chat(chat_id).filter(source_first_id__in=source_first_ids, status=Draft.Status.APPROVED)
    )


def live_draft_about(chat_id: int, first_id: int) -> Draft | None:
    about = Draft.objects.for_chat(chat_id).filter(source_first_id=first_id, original=None)
    return about.exclude(status__in=[Draft.Status.DELETED, Draft.Status.TAKEN_DOWN]).last()


def _replace_texts(draft: Draft, texts: Sequence[str]) -> None:
    """Files stay with their words."""
    check_storable(texts)
    unsent_part(draft, 0)
    parts = Part.objects.for_chat(draft.chat_id)
    old = list(parts.filter(draft=draft).prefetch_related("media"))
    new = [
        parts.update_or_create(draft=draft, position=position, defaults={"text": text})[0]
        for position, text in enumerate(texts)
    ]
    for part, position in zip(old, new_positions([part.text for part in old], texts), strict=True):
        files = [media.pk for media in part.media.all()]
        Media.objects.for_chat(draft.chat_id).filter(pk__in=files).update(part=new[position])
    parts.filter(draft=draft, position__gte=len(texts)).delete()


def _renumber(parts: list[Part]) -> None:
    for position, part in enumerate(parts):
        part.position = position
        part.save(update_fields=["position"])
