"""What may be done with a draft now. Cards, the admin and any other door ask here, and only word the answer."""

from enum import StrEnum, auto

from django.utils import timezone

from publishing import history, retrying
from publishing.addressing import accounts_to_send_on_to, can_choose
from publishing.answering import can_switch
from publishing.checks import problem_with
from publishing.copies import read_copies
from publishing.drafts import pieces_of
from publishing.following_up import can_post_again, places_to_follow_up
from publishing.models import Draft, Hold
from publishing.networks import rules_of
from publishing.scheduling import has_lost_its_slot
from publishing.states import open_attempt, open_hold
from publishing.takedown import can_take_down
from publishing.variants import chosen_accounts
from tenants.connections import Accounts
from tenants.model_choice import has_model, takes_attachments
from tenants.models import Tenant


class Action(StrEnum):
    # Consent
    CONNECT = auto()
    PUBLISH = auto()
    PUBLISH_EARLY = auto()
    NEXT_SLOT = auto()
    SCHEDULE = auto()
    RESCHEDULE = auto()
    UNSCHEDULE = auto()
    OPEN_IN_X = auto()
    REPLY_IN_X = auto()
    # Answers to a hold
    KEEP_TIME = auto()
    SEND_NOW = auto()
    RESUME = auto()
    SEND_AGAIN = auto()
    LOOK_AGAIN = auto()
    CHECK_AND_CARRY_ON = auto()
    MARK_POSTED = auto()
    # Changes
    EDIT = auto()
    SPLIT = auto()
    REWRITE = auto()
    DEVELOP = auto()
    OTHER_ANGLES = auto()
    ASK_ME = auto()
    SUGGEST_ALT_TEXT = auto()
    ADD_IMAGE = auto()
    ADD_LINK = auto()
    DROP_LINK = auto()
    UNDO = auto()
    REDO = auto()
    CHOOSE_ACCOUNTS = auto()
    SWITCH_STANCE = auto()
    # Endings
    DELETE = auto()
    STOP_THREAD = auto()
    STOP_CHECKING = auto()
    TAKE_DOWN = auto()
    UNDELETE = auto()
    SEND_ON = auto()
    FOLLOW_UP = auto()
    POST_AGAIN = auto()
    # The operator's
    RETRY = auto()
    ASK_AGAIN = auto()


def is_open(tenant: Tenant, draft: Draft) -> bool:
    """Whether it is neither over nor on its way out this moment."""
    if draft.status == Draft.Status.COPIED:
        unfinished = _unfinished_copies(draft)
        return not any(copy.claim for copy in unfinished) and any(is_open(tenant, copy) for copy in unfinished)
    is_going = tenant.is_working and draft.due_at and draft.due_at <= timezone.now() and not draft.last_error
    return draft.status not in (*Draft.FINISHED, Draft.Status.PUBLISHING) and not is_going


def allowed_actions(tenant: Tenant, draft: Draft) -> set[Action]:
    """What to offer. Each use case checks again under the draft's lock."""
    rows = [draft, *_unfinished_copies(draft)]
    is_unsure, is_live = any(map(open_attempt, rows)), any(row.live_parts for row in rows)
    is_removable = can_take_down(draft)
    rules = {
        Action.RETRY: retrying.is_delayed(draft) and not is_unsure,
        Action.ASK_AGAIN: draft.status == Draft.Status.HELD,
        Action.SEND_ON: bool(accounts_to_send_on_to(tenant, draft)),
        Action.FOLLOW_UP: bool(places_to_follow_up(tenant, draft)),
        Action.POST_AGAIN: can_post_again(tenant, draft),
    }
    if is_open(tenant, draft):
        hold = open_hold(draft)
        rules |= _while_unsure(hold) if is_unsure else _while_changeable(tenant, draft, hold)
        rules |= {Action.DELETE: not is_live, Action.STOP_THREAD: is_live, Action.TAKE_DOWN: is_removable}
    else:
        rules |= {
            Action.STOP_CHECKING: is_unsure and bool(draft.due_at) and not draft.claim,
            Action.TAKE_DOWN: is_removable and not any(row.due_at for row in rows),
            Action.UNDELETE: draft.status == Draft.Status.DELETED,
        }
    return {action for action, is_allowed in rules.items() if is_allowed}


def _unfinished_copies(draft: Draft) -> list[Draft]:
    return [copy for copy in read_copies(draft) if copy.status not in Draft.FINISHED]


def _while_unsure(hold: Hold | None) -> dict[Action, bool]:
    has_looked = hold is not None and hold.reason == Hold.Reason.UNKNOWN
    return {
        Action.SEND_AGAIN: has_looked,
        Action.LOOK_AGAIN: has_looked,
        Action.CHECK_AND_CARRY_ON: hold is not None and not has_looked,
    }


def _while_changeable(tenant: Tenant, draft: Draft, hold: Hold | None) -> dict[Action, bool]:
    has_problem, is_live = bool(problem_with(tenant, draft)), bool(draft.live_parts)
    is_scheduled = draft.status in (Draft.Status.SCHEDULED, Draft.Status.COPIED)
    has_link = draft.quote == Draft.Quote.LINK
    accounts = Accounts(tenant)
    chosen = [connection for connection in chosen_accounts(accounts, draft) if connection.is_connected]
    has_composer = not accounts.connected or any(rules_of(connection).has_composer for connection in chosen)
    may_switch = can_switch(accounts, draft)
    has_link_choice = bool(draft.source_url) and not is_live and not may_switch and not draft.reply_url
    rules = {
        Action.CONNECT: not chosen,
        Action.CHOOSE_ACCOUNTS: len(accounts.connected) > (1 if chosen else 0)
        and can_choose(draft)
        and not draft.is_answer,
        Action.SWITCH_STANCE: may_switch,
        Action.UNSCHEDULE: is_scheduled,
        Action.OPEN_IN_X: not is_scheduled and has_composer and not draft.reply_url,
        Action.REPLY_IN_X: not is_scheduled and not is_live,
        Action.EDIT: True,
        Action.SPLIT: has_problem and any(len(pieces_of(tenant, part)) > 1 for part in draft.parts.all()),
        Action.REWRITE: not is_live,
        Action.ADD_IMAGE: not is_live and draft.origin != Draft.Origin.VIDEO,
        Action.ADD_LINK: has_link_choice and not has_link,
        Action.DROP_LINK: has_link_choice and has_link,
        Action.UNDO: history.can_step(draft, forward=False),
        Action.REDO: history.can_step(draft, forward=True),
    }
    if draft.status in Draft.UNSCHEDULED and not is_live and has_model(tenant):
        is_one_post = len(draft.parts.all()) == 1 and bool(draft.text.strip())
        rules |= {
            Action.DEVELOP: is_one_post
            and draft.origin == Draft.Origin.WRITTEN
            and not (draft.model_text or draft.reply_url),
            Action.OTHER_ANGLES: is_one_post and bool(draft.model_text),
            Action.ASK_ME: bool(draft.source_text),
            Action.SUGGEST_ALT_TEXT: takes_attachments(tenant) and bool(draft.pictures),
        }
    if has_problem or not chosen:
        return rules
    is_ahead = draft.scheduled_at is not None and draft.scheduled_at > timezone.now()
    if is_scheduled:
        return rules | {Action.PUBLISH_EARLY: is_ahead, Action.RESCHEDULE: True}
    rules |= {Action.NEXT_SLOT: True, Action.SCHEDULE: True}
    if hold is None:
        return rules | {Action.PUBLISH: True}
    if hold.reason == Hold.Reason.BY_HAND:
        return rules | {Action.MARK_POSTED: True}
    send = Action.RESUME if is_live else Action.SEND_AGAIN if hold.reason == Hold.Reason.UNKNOWN else Action.SEND_NOW
    is_taken = hold.reason == Hold.Reason.CHANGED and has_lost_its_slot(tenant, draft)
    return rules | {send: True, Action.KEEP_TIME: is_ahead and not is_taken}
