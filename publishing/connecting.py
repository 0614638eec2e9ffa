"""Saving a user's keys, which may be those of another X account than their drafts were shown for."""

from collections import defaultdict

from django.db.models import F

from publishing.batches import ask_together
from publishing.cards import outdate_cards
from publishing.holds import open_holds
from publishing.models import Draft, Hold
from publishing.states import hold, locked
from publishing.stoppages import allow_a_try
from tenants import credentials


def connect(chat_id: int, keys: dict[str, str], *, on_operator_app: bool = False) -> None:
    credentials.save_keys(chat_id, keys, on_operator_app=on_operator_app, on_new_x_account=_outdate_cards)
    allow_a_try(chat_id)


def _outdate_cards(chat_id: int) -> None:
    """A card names its account, so none that was sent before may publish. Consent still names the old account."""
    unfinished = Draft.objects.for_chat(chat_id).exclude(status__in=Draft.FINISHED)
    unfinished.update(revision=F("revision") + 1, consent_revision=F("consent_revision") + 1)
    outdate_cards(chat_id, draft__in=unfinished)
    batches = defaultdict(list)
    for question in open_holds(chat_id):
        with locked(chat_id, question.draft_id) as draft:
            hold(draft, Hold.Reason(question.reason), question.detail)
            if question.batch:
                batches[question.batch].append(draft.holds.get(resolved_at=None).pk)
    for hold_ids in batches.values():
        ask_together(chat_id, hold_ids)
