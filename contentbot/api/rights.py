"""What a token may do with a draft."""

from contentbot.api.errors import ApiError
from contentbot.api.models import ApiToken, Proposal
from publishing.delivery.states import is_touched, open_holds
from publishing.drafts.selection import Selection, Stale, find
from publishing.models import Draft, Hold

# The post may be out already, and any change would close the question that says so.
_FOR_THE_USER = (Hold.Reason.UNKNOWN, Hold.Reason.RESTORED, Hold.Reason.BY_HAND)


def whole_draft(chat_id: int, draft_id: int) -> Selection:
    """A delivery has no id in the API, and is reached through its draft."""
    if (selection := find(chat_id, draft_id)).draft.pk != draft_id:
        raise Draft.DoesNotExist
    return selection


def draft_to_change(token: ApiToken, draft_id: int, revision: int, *, needs_right: bool = False) -> Selection:
    """Return the draft at that revision, if the token may change it.

    Consent makes a new revision, so a use case that is given this one fails if the user has tapped meanwhile.
    """
    selection = whole_draft(token.chat_id, draft_id)
    draft = selection.draft
    if not token.can_schedule:
        if needs_right:
            raise ApiError("forbidden", "This token may not schedule. The user can, on the draft's card in Telegram.")
        is_own = Proposal.objects.for_chat(token.chat_id).filter(draft=draft, token=token).exists()
        if not is_own or draft.status != Draft.Status.DRAFT or any(map(is_touched, selection.rows)):
            raise ApiError("forbidden", "This token may change only its own proposals, until the user approves them.")
    if draft.is_private:
        raise ApiError("forbidden", "This draft draws on a private repository, so only the user can change it.")
    if open_holds(token.chat_id).filter(draft=draft, reason__in=_FOR_THE_USER).exists():
        raise ApiError("forbidden", "This draft may already be published. Only the user can settle that, in Telegram.")
    if draft.revision != revision:
        raise Stale(draft.pk)
    selection.require_changeable()
    return selection
