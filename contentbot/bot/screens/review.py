"""What a team's card adds: who wrote and who approved, and where it stands with the approvers."""

from django.core.paginator import Paginator
from django.utils import timezone

from contentbot.bot.outbox.messages import Values, screen
from publishing.drafts.actions import Action
from publishing.drafts.rights import Right, refusal
from publishing.drafts.selection import Selection
from publishing.models import Draft, Review
from publishing.reviews import reviewing
from publishing.reviews.changes import changes_since_review
from publishing.reviews.records import review_of
from publishing.schedule.scheduling import has_lost_its_slot
from tenants.actors import as_member
from tenants.models import Role, Tenant
from tenants.teams.members import members_of

_PAGE_SIZE = 8
_FIRST_CONSENTS = {Action.PUBLISH, Action.NEXT_SLOT, Action.SCHEDULE, Action.KEEP_TIME, Action.SEND_NOW}


def review_values(team: Tenant, post: Selection, may: set[Action]) -> Values:
    """Everyone in the group sees the same buttons, so they are those for whoever's turn it is."""
    draft, review = post.draft, review_of(post.draft)
    values: Values = {"approvers": draft.approvers}
    if not may & {Action.ASK_FOR_REVIEW, Action.SEND_BACK}:
        return values
    deciders = [
        each for each in members_of(team.chat_id, Role.APPROVER) if not refusal(as_member(each), Right.CONSENT, post)
    ]
    writer, times = draft.editor or draft.author, reviewing.suggested_times(post)
    is_waiting, at = Action.SEND_BACK in may, min(times.values(), default=None)
    needs_no_review = not is_waiting and (writer is None or writer in deciders or post.status == Draft.Status.HELD)
    is_late, is_taken = bool(at and at <= timezone.now()), has_lost_its_slot(team, times)
    return values | {
        "may": may if needs_no_review else may - _FIRST_CONSENTS,
        "own_times": [],
        "review": review,
        "is_in_review": is_waiting,
        "is_sent_back": review and review.state == Review.State.SENT_BACK,
        "deciders": deciders,
        "suggested_at": at,
        "suggested_times": times if len(set(times.values())) > 1 else {},
        "is_late": is_late,
        "is_taken": is_taken,
        "since_review": changes_since_review(post),
    }


@screen("reviews")
def reviews(user: Tenant, *, page: int = 1, nearing: int = 0) -> Values:
    waiting = reviewing.waiting_reviews(user.chat_id).select_related("draft__author")
    return {
        "page": Paginator(waiting.prefetch_related("draft__parts"), _PAGE_SIZE).get_page(page),
        "deciders": members_of(user.chat_id, Role.APPROVER) if nearing else [],
    }
