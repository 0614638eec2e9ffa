"""What the messages about tokens show, and their part of /export."""

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet

from contentbot.api import tokens
from contentbot.api.models import ApiToken, Proposal, Webhook
from contentbot.bot.outbox.messages import Values, screen
from contentbot.bot.screens import exports
from contentbot.bot.screens.drafts import LIST_PAGE_SIZE
from publishing.delivery.states import drafts_with
from publishing.models import Draft
from tenants.models import Notice, Problem, Tenant
from tenants.problems import problems_of

_SHOWN_ON_A_BUTTON = 15


@screen("tokens")
def token_list(user: Tenant, *, token_id: int = 0, **_: object) -> Values:
    listed = tokens.tokens_of(user.chat_id).prefetch_related("webhooks")
    # A token and its replacement often share a name, and revoking the wrong one cannot be undone.
    look_alike = len({token.label[:_SHOWN_ON_A_BUTTON] for token in listed}) < len(listed)
    values: Values = {"tokens": [(f"{n}. " if look_alike else "", token) for n, token in enumerate(listed, start=1)]}
    values["failing"] = problems_of(user.chat_id, Problem.Kind.WEBHOOK).values_list("subject", flat=True)
    if token := ApiToken.objects.for_chat(user.chat_id).filter(pk=token_id).first():
        touched = Proposal.objects.for_chat(user.chat_id).filter(Q(token=token) | Q(changed_by=token.label))
        values |= {"token": token, "still_scheduled": token.can_schedule and _count(user, touched, *Draft.QUEUED)}
    return values


@screen("new_token")
def new_token(user: Tenant, *, token_id: int) -> Values:
    """Make the secret only as the message is sent, so that it never lies in the outbox."""
    token = tokens.tokens_of(user.chat_id).get(pk=token_id)
    return {"token": token, "secret": tokens.issue_secret(token), "url": settings.PUBLIC_URL}


@screen("proposals")
def proposals(user: Tenant, *, flood: int, page: int = 1) -> Values:
    listed = Proposal.objects.for_chat(user.chat_id).filter(flood=flood)
    newest_first = listed.order_by("-draft").select_related("draft").prefetch_related("draft__parts")
    return {
        "page": Paginator(newest_first, LIST_PAGE_SIZE).get_page(page),
        "labels": sorted({changed or made for made, changed in listed.values_list("proposed_by", "changed_by")}),
        "approved": _count(user, listed, *Draft.QUEUED, Draft.Status.PUBLISHED),
        "held": _count(user, listed, Draft.Status.HELD),
        "deleted": listed.exclude(draft__deleted_at=None).count(),
    }


@screen("proposals_update")
def proposals_update(user: Tenant, *, flood: int) -> Values:
    return proposals(user, flood=flood) | {"edits_only": Notice.objects.for_chat(user.chat_id).get(pk=flood).message_id}


def _count(user: Tenant, proposals: QuerySet[Proposal], *statuses: str) -> int:
    return proposals.filter(draft__in=drafts_with(user.chat_id, *statuses)).count()


def _exported(user: Tenant) -> Values:
    about_token = ("label", "can_schedule", "created_at", "last_used_at", "revoked_at")
    about_proposal = ("draft_id", "proposed_by", "changed_by", "suggested", "suggested_at")
    return {
        "tokens": list(ApiToken.objects.for_chat(user.chat_id).order_by("pk").values(*about_token)),
        "webhooks": list(
            Webhook.objects.for_chat(user.chat_id).order_by("pk").values("token__label", "host", "events")
        ),
        "proposals": Proposal.objects.for_chat(user.chat_id).order_by("pk").values(*about_proposal),
    }


exports.SECTIONS["api"] = _exported
