"""What a token may do with a draft."""

from django.db.models import Q, QuerySet

from contentbot.api.errors import ApiError
from contentbot.api.models import ApiToken, Proposal
from publishing.copies import is_touched
from publishing.holds import open_holds
from publishing.models import Draft, Hold
from publishing.states import Stale, require_changeable

# The post may be out already, and any change would close the question that says so.
_FOR_THE_USER = (Hold.Reason.UNKNOWN, Hold.Reason.RESTORED, Hold.Reason.BY_HAND)


def drafts_of(chat_id: int) -> QuerySet[Draft]:
    """The drafts that have an id in the API. A copy is reached through its original."""
    return Draft.objects.for_chat(chat_id).filter(original=None)


def draft_to_change(token: ApiToken, draft_id: int, revision: int, *, needs_right: bool = False) -> Draft:
    """Return the draft at that revision, if the token may change it.

    Consent makes a new revision, so a use case that is given this one fails if the user has tapped meanwhile.
    """
    draft = drafts_of(token.chat_id).get(pk=draft_id)
    if not token.can_schedule:
        if needs_right:
            raise ApiError("forbidden", "This token may not schedule. The user can, on the draft's card in Telegram.")
        is_own = Proposal.objects.for_chat(token.chat_id).filter(draft=draft, token=token).exists()
        if not is_own or draft.status != Draft.Status.DRAFT or draft.copies.exists() or is_touched(draft):
            raise ApiError("forbidden", "This token may change only its own proposals, until the user approves them.")
    if draft.is_private:
        raise ApiError("forbidden", "This draft draws on a private repository, so only the user can change it.")
    if open_holds(token.chat_id).filter(Q(draft=draft) | Q(draft__original=draft), reason__in=_FOR_THE_USER).exists():
        raise ApiError("forbidden", "This draft may already be published. Only the user can settle that, in Telegram.")
    if draft.revision != revision:
        raise Stale(draft.pk)
    require_changeable(draft)
    return draft
