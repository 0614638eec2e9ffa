"""What may be done with a draft now. Cards, the web app and the admin ask here, and only word the answer."""

from enum import StrEnum, auto

from django.utils import timezone

from publishing.delivery import retrying
from publishing.delivery.states import open_attempt
from publishing.delivery.takedown import can_take_down
from publishing.drafts import history
from publishing.drafts.checks import problem_with
from publishing.drafts.edit import to_split
from publishing.drafts.follow_ups import places_to_follow_up
from publishing.drafts.reposting import accounts_to_send_on_to, can_post_again
from publishing.drafts.rights import Right, refusal
from publishing.drafts.selection import Selection
from publishing.mentions.answering import can_switch
from publishing.models import Delivery, Draft, Hold
from publishing.networks import can_read, rules_of
from publishing.reviews.records import review_of
from publishing.schedule.scheduling import has_lost_its_slot, times_of
from tenants.actors import Actor
from tenants.llm.model_choice import has_model, takes_attachments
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
    # A team's review
    ASK_FOR_REVIEW = auto()
    APPROVE = auto()
    SEND_BACK = auto()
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


_CONSENTS = (
    *(Action.PUBLISH, Action.PUBLISH_EARLY, Action.NEXT_SLOT, Action.SCHEDULE, Action.RESCHEDULE, Action.APPROVE),
    *(Action.KEEP_TIME, Action.SEND_NOW, Action.RESUME, Action.SEND_AGAIN, Action.LOOK_AGAIN),
    Action.CHECK_AND_CARRY_ON,
)
# Any other is a change.
_RIGHTS = {
    **dict.fromkeys(_CONSENTS, Right.CONSENT),
    **dict.fromkeys((Action.DELETE, Action.STOP_THREAD, Action.STOP_CHECKING), Right.DELETE),
    **dict.fromkeys((Action.SEND_BACK, Action.TAKE_DOWN, Action.MARK_POSTED), Right.OVERSEE),
    Action.UNSCHEDULE: Right.UNSCHEDULE,
}


def is_open(tenant: Tenant, selection: Selection) -> bool:
    """Whether it is neither over nor on its way out this moment."""
    if not selection.is_at_rest:
        return False
    return not selection.unfinished or not all(_is_going(tenant, delivery) for delivery in selection.unfinished)


def allowed_actions(tenant: Tenant, selection: Selection, actor: Actor | None = None) -> set[Action]:
    """What to offer this actor or, on a card that several people see, anyone. Each use case checks again."""
    left, single = selection.unfinished, selection.single
    is_unsure, is_live = any(map(open_attempt, left)), any(delivery.live_parts for delivery in left)
    is_removable = any(map(can_take_down, selection.chosen))
    rules = {
        Action.RETRY: any(map(retrying.is_delayed, left)),
        Action.ASK_AGAIN: selection.status == Draft.Status.HELD,
        Action.SEND_ON: bool(accounts_to_send_on_to(selection)),
        Action.FOLLOW_UP: bool(places_to_follow_up(selection)),
        Action.POST_AGAIN: can_post_again(selection),
    }
    if is_open(tenant, selection):
        hold = selection.hold
        rules |= _while_unsure(selection, hold) if is_unsure else _while_changeable(tenant, selection, hold)
        rules |= {Action.DELETE: not is_live, Action.STOP_THREAD: is_live, Action.TAKE_DOWN: is_removable}
    else:
        rules |= {
            Action.STOP_CHECKING: is_unsure and single is not None and bool(single.due_at) and not single.claim,
            Action.TAKE_DOWN: is_removable and not any(delivery.due_at for delivery in left),
            Action.UNDELETE: selection.status == Draft.Status.DELETED,
        }
    possible = {action for action, is_allowed in rules.items() if is_allowed}
    if tenant.is_team:
        possible = _in_a_team(selection, possible)
    if actor is None:
        return possible
    rights = [right for right in Right if not refusal(actor, right, selection)]
    return {action for action in possible if _RIGHTS.get(action, Right.CHANGE) in rights}


def _in_a_team(selection: Selection, possible: set[Action]) -> set[Action]:
    # These would hand words that nobody has approved to X's own composer.
    possible = possible - {Action.OPEN_IN_X, Action.REPLY_IN_X} if not selection.draft.approvers else possible
    if all(each.consent_revision == each.revision for each in selection.waiting):
        return possible
    if not ((review := review_of(selection.draft)) and review.is_waiting):
        return possible | {Action.ASK_FOR_REVIEW} if Action.SCHEDULE in possible else possible
    verdicts = {Action.APPROVE: Action.SCHEDULE, Action.SEND_BACK: Action.EDIT}
    return possible | {verdict for verdict, needs in verdicts.items() if needs in possible}


def _is_going(tenant: Tenant, delivery: Delivery) -> bool:
    is_due = tenant.is_working and delivery.due_at and delivery.due_at <= timezone.now() and not delivery.last_error
    return bool(is_due) or delivery.status == Draft.Status.PUBLISHING


def _while_unsure(selection: Selection, hold: Hold | None) -> dict[Action, bool]:
    can_look = all(can_read(each.connection) for each in selection.waiting)
    has_looked = hold is not None and hold.reason == Hold.Reason.UNKNOWN
    return {
        Action.SEND_AGAIN: has_looked,
        Action.LOOK_AGAIN: has_looked and can_look,
        Action.MARK_POSTED: has_looked and not can_look,
        Action.CHECK_AND_CARRY_ON: hold is not None and not has_looked,
    }


def _while_changeable(tenant: Tenant, selection: Selection, hold: Hold | None) -> dict[Action, bool]:
    draft, accounts, chosen = selection.draft, selection.accounts, selection.connections
    has_problem = bool(problem_with(selection.still_to_go()))
    is_live = bool(selection.edited and selection.edited.live_parts)
    is_scheduled = selection.status == Draft.Status.SCHEDULED or selection.is_apart
    has_link = selection.quote == Draft.Quote.LINK
    has_composer = not accounts.connected or any(rules_of(connection).has_composer for connection in chosen)
    may_switch = can_switch(selection)
    has_link_choice = bool(draft.source_url) and not is_live and not may_switch and not draft.reply_url
    can_write = not is_live and has_model(tenant)
    rules = {
        Action.CONNECT: not chosen,
        Action.CHOOSE_ACCOUNTS: len(accounts.connected) > (1 if chosen else 0)
        and not selection.edited
        and not draft.is_answer,
        Action.SWITCH_STANCE: may_switch,
        Action.UNSCHEDULE: is_scheduled,
        Action.OPEN_IN_X: not is_scheduled and has_composer and not draft.reply_url,
        Action.REPLY_IN_X: not is_scheduled and not is_live,
        Action.EDIT: True,
        Action.SPLIT: has_problem and to_split(selection) is not None,
        Action.REWRITE: can_write,
        Action.ADD_IMAGE: not is_live and draft.origin != Draft.Origin.VIDEO,
        Action.ADD_LINK: has_link_choice and not has_link,
        Action.DROP_LINK: has_link_choice and has_link,
        Action.UNDO: history.can_step(selection, forward=False),
        Action.REDO: history.can_step(selection, forward=True),
    }
    if selection.status in Draft.UNSCHEDULED and can_write:
        is_one_post = len(selection.pieces) == 1 and bool(selection.text.strip())
        rules |= {
            Action.DEVELOP: is_one_post
            and draft.origin == Draft.Origin.WRITTEN
            and not (draft.model_text or draft.reply_url),
            Action.OTHER_ANGLES: is_one_post and bool(draft.model_text),
            Action.ASK_ME: bool(draft.source_text),
            Action.SUGGEST_ALT_TEXT: takes_attachments(tenant) and bool(selection.pictures),
        }
    if has_problem or not chosen:
        return rules
    times = times_of(selection, selection.waiting)
    is_ahead = bool(times) and min(times.values()) > timezone.now()
    if is_scheduled:
        return rules | {Action.PUBLISH_EARLY: is_ahead, Action.RESCHEDULE: True}
    rules |= {Action.NEXT_SLOT: True, Action.SCHEDULE: True}
    if hold is None:
        return rules | {Action.PUBLISH: True}
    if hold.reason == Hold.Reason.BY_HAND:
        return rules | {Action.MARK_POSTED: True}
    send = Action.RESUME if is_live else Action.SEND_AGAIN if hold.reason == Hold.Reason.UNKNOWN else Action.SEND_NOW
    is_taken = hold.reason == Hold.Reason.CHANGED and has_lost_its_slot(tenant, times)
    return rules | {send: True, Action.KEEP_TIME: is_ahead and not is_taken}
