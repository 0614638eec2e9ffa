"""What waits for the user. The inbox lists it, and the badge counts it."""

from django.db.models import QuerySet

from contentbot.api.models import Proposal
from publishing.delivery.states import open_holds
from publishing.mentions.replies import unanswered
from publishing.models import Delivery, Draft, Hold, with_status
from publishing.reviews.reviewing import waiting_reviews
from tenants.actors import Actor
from tenants.models import Role, Tenant


def holds(tenant: Tenant) -> QuerySet[Hold]:
    """A team's changed post is listed as the review that it is also waiting for."""
    asked = open_holds(tenant.chat_id)
    if not tenant.is_team:
        return asked
    return asked.exclude(reason=Hold.Reason.CHANGED, draft__in=waiting_reviews(tenant.chat_id).values("draft"))


def proposals(tenant: Tenant) -> QuerySet[Draft]:
    """What tokens and auto-approve wrote, and nobody has decided on."""
    chat_id = tenant.chat_id
    drafts, by_tokens = Draft.objects.for_chat(chat_id), Proposal.objects.for_chat(chat_id).exclude(proposed_by="")
    proposed = drafts.filter(pk__in=by_tokens.values("draft")) | drafts.filter(is_approved=True)
    undecided = proposed.filter(with_status(Delivery.objects.for_chat(chat_id), Draft.Status.DRAFT))
    return undecided.filter(review=None).order_by("-pk")


def count(tenant: Tenant, actor: Actor) -> int:
    """Only what this person can settle."""
    mentions = unanswered(tenant.chat_id).count()
    if not actor.has(Role.APPROVER):
        return mentions
    reviews = waiting_reviews(tenant.chat_id).count() if tenant.is_team else 0
    return mentions + reviews + holds(tenant).count() + proposals(tenant).count()
