"""What the pages about one draft show: how it stands, what each account gets, and what may be done."""

from typing import Any

from contentbot.api.models import Proposal
from contentbot.web.door import Visit
from publishing.accounts.variants import Variant
from publishing.delivery.states import open_attempt, open_hold
from publishing.drafts import actions
from publishing.drafts.checks import problem_with
from publishing.drafts.deleting import was_restored
from publishing.drafts.selection import Selection
from publishing.mentions.replies import other_answers
from publishing.models import Draft
from publishing.results.published import Numbers
from publishing.reviews.changes import changes_since_review
from publishing.reviews.records import review_of
from publishing.schedule.pricing import price_of

Values = dict[str, Any]


def about(request: Visit, post: Selection, *, only: Variant | None = None) -> Values:
    """With `only`, that is the one account to preview."""
    draft, is_open = post.draft, actions.is_open(request.tenant, post)
    waiting = post.still_to_go() if is_open else []
    shown = [only] if only else waiting or post.variants() or post.still_to_go()
    return {
        "post": post,
        "draft": draft,
        "is_open": is_open,
        "may": actions.allowed_actions(request.tenant, post, request.actor),
        "hold": post.hold,
        "progress": [
            {
                "delivery": each,
                "account": post.account_of(each),
                "hold": open_hold(each),
                "is_unsure": not each.published_at and open_attempt(each),
                "numbers": Numbers.of(each.metrics),
            }
            for each in post.deliveries
            if each.status != Draft.Status.DRAFT
        ],
        "previews": [_preview(group) for group in _alike(shown)],
        "going_to": [each.connection for each in waiting if each.connection.pk],
        "price": price_of(waiting),
        "problem": problem_with(waiting),
        "warnings": sorted({each.warning for each in waiting} - {""}),
        "repeats_on": [each.connection for each in waiting if each.is_repeat],
        "may_be_out": is_open and post.status != Draft.Status.SCHEDULED and was_restored(draft),
        "other_answers": other_answers(draft) if is_open else [],
        "review": review_of(draft),
        "changes": changes_since_review(post) if is_open else [],
        "proposal": Proposal.objects.for_chat(request.chat_id).filter(draft=draft).first(),
    }


def counts(post: Selection, own: Variant | None, parts: int) -> list[Values]:
    """For each part in the editor, its length on the account that has the least room for it."""
    variants = [own] if own else [each for each in post.still_to_go() if post.edited or not each.delivery.own_texts]
    whole = [_measures(each) for each in variants if len(each.pieces) == parts]
    reshaped = [each.connection.network_name for each in variants if len(each.pieces) != parts]
    found = []
    for position in range(parts):
        room = (measures[position] for measures in whole)
        tightest = min(room, key=lambda each: each["limit"] - each["length"], default={})
        found.append({**tightest, "reshaped": list(dict.fromkeys(reshaped))})
    return found


def _measures(variant: Variant) -> list[Values]:
    return [
        {"account": variant.connection, "length": length, "limit": variant.rules.limit_with(piece.media)}
        for piece, length in zip(variant.pieces, variant.lengths, strict=True)
    ]


def _alike(variants: list[Variant]) -> list[list[Variant]]:
    groups: list[list[Variant]] = []
    for variant in variants:
        if group := next((group for group in groups if group[0].is_like(variant)), None):
            group.append(variant)
        else:
            groups.append([variant])
    return groups


def _preview(group: list[Variant]) -> Values:
    lengths = zip(*map(_measures, group), strict=True)
    return {
        "variants": group,
        "first": group[0],
        "pieces": list(zip(group[0].pieces, lengths, strict=True)),
        "dropped": list(dict.fromkeys(handle for each in group for handle in each.dropped_handles)),
        "options": [
            (each.connection, offer.label, each.options[name])
            for each in group
            for name, offer in each.rules.offers().items()
            if each.options[name]
        ],
    }
