"""What an actor may do with a draft. The use cases ask here under the draft's lock, so it holds for every door."""

from enum import Enum, auto

from publishing.delivery.states import is_touched, open_holds
from publishing.drafts.selection import Selection
from publishing.models import Draft, Hold
from tenants.actors import Actor, Token, current_actor, only
from tenants.errors import Forbidden
from tenants.models import Member, Role

# The post may be out already, and any change would close the question that says so.
_NOT_FOR_A_TOKEN = (Hold.Reason.UNKNOWN, Hold.Reason.RESTORED, Hold.Reason.BY_HAND)
NEEDS_APPROVER = "A team’s post goes out only when an approver or an owner approves it. Ask for review."
OWN_POST = "In this team nobody approves their own post. Another approver has to."


class Right(Enum):
    CHANGE = auto()  # or ask for review
    DELETE = auto()
    UNSCHEDULE = auto()
    CONSENT = auto()
    OVERSEE = auto()  # send it back, take it down, or say that it was posted by hand


def refusal(actor: Actor, right: Right, selection: Selection) -> str:
    """Say why the actor may not do that. If they may, this is empty."""
    draft, member = selection.draft, actor.member
    if actor.token and (why := _refusal_of_token(actor.token, right, selection)):
        return why
    if member and (member.chat_id != draft.chat_id or not member.role):
        return only(Role.WRITER)
    if right == Right.CHANGE or not draft.chat.is_team:
        return ""
    if right == Right.CONSENT:
        if member is None or actor.token or not member.has(Role.APPROVER):
            return NEEDS_APPROVER
        return OWN_POST if not draft.chat.allows_self_approval and _is_own(member, draft) else ""
    is_author = member is not None and member.pk == draft.author_id
    return "" if actor.has(Role.APPROVER) or (is_author and right != Right.OVERSEE) else only(Role.APPROVER)


def require(right: Right, selection: Selection) -> None:
    actor = current_actor()
    if actor.member:
        # A job or a request may have begun before their role changed.
        actor.member.refresh_from_db(fields=["role"])
    if why := refusal(actor, right, selection):
        raise Forbidden(why)


def _is_own(member: Member, draft: Draft) -> bool:
    """Once another approver has reworked a post, it is theirs. Otherwise two who had both touched it would be stuck."""
    editor = draft.editor
    return member == editor or (member.pk == draft.author_id and not (editor and editor.has(Role.APPROVER)))


def _refusal_of_token(token: Token, right: Right, selection: Selection) -> str:
    draft = selection.draft
    if not token.can_schedule:
        if right not in (Right.CHANGE, Right.DELETE):
            return "This token may not schedule. The user can, on the draft's card in Telegram."
        is_untouched = draft.status == Draft.Status.DRAFT and not any(map(is_touched, selection.rows))
        if not (is_untouched and token.has_proposed(draft.pk)):
            return "This token may change only its own proposals, until the user approves them."
    if draft.is_private:
        return "This draft draws on a private repository, so only the user can change it."
    if open_holds(draft.chat_id).filter(draft=draft, reason__in=_NOT_FOR_A_TOKEN).exists():
        return "This draft may already be published. Only the user can settle that, in Telegram."
    return ""
