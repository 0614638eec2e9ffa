"""Filling in the editor's form."""

import secrets

from django.http import HttpResponse

from contentbot.web import presenting, typed
from contentbot.web.door import Visit, is_htmx
from contentbot.web.pages import show
from contentbot.web.typed import Content
from contentbot.web.views import sending
from publishing.accounts import sets
from publishing.accounts.variants import Variant
from publishing.drafts.actions import Action
from publishing.drafts.selection import Selection, find
from publishing.networks import rules_of
from publishing.networks.base import Option
from tenants.connections import Accounts
from tenants.llm.model_choice import has_model
from tenants.models import Connection

# The server takes 10 MB in one request, with the text.
MAX_UPLOAD_BYTES = 9 * 2**20


def draw(
    request: Visit, number: int | None, account_id: int | None, *, status: int = 200, error: str = ""
) -> HttpResponse:
    """With a status, what was sent could not be saved, and goes back into the fields."""
    post = find(request.chat_id, number) if number else None
    own = typed.tab_of(post, account_id) if post else None
    values = presenting.about(request, post, only=own) if post else {"may": {Action.EDIT}}
    if post and status == 200 and Action.EDIT not in values["may"]:
        return sending.draw(request, post, values)
    kept = Content.stored(post, own) if post else Content([""], {})
    content = kept if status == 200 else Content.sent(request.POST)
    accounts = post.accounts if post else Accounts(request.tenant)
    chosen = post.connections if post else accounts.among(typed.slot_accounts(request)) or accounts.default
    values |= {
        "own": own,
        "account_id": own.connection.pk if own else account_id if status != 200 else None,
        "parts": _parts(post, own, content),
        "options": _options(own, content) if own else [],
        "accounts": accounts.connected,
        "toggles": [(each, each in chosen) for each in accounts.connected],
        "sets": sets.sets_of(request.chat_id, accounts),
        "tabs": _tabs(post, chosen),
        "has_model": has_model(request.tenant),
        "base": kept.base if status == 200 else request.POST.get("base", ""),
        "editor": request.POST.get("editor") or secrets.token_hex(8),
        "is_unsaved": status != 200,
        "is_conflict": status == 409,
        "can_overwrite": Action.EDIT in values["may"] and (own or not account_id),
        "theirs": kept.texts,
        "error": error,
        "most_bytes": MAX_UPLOAD_BYTES,
    }
    return show(request, "draft/conflict" if is_htmx(request) else "draft/editor", "write", values, status=status)


def _parts(post: Selection | None, own: Variant | None, content: Content) -> list[presenting.Values]:
    pieces = dict(enumerate(post.pieces if post and not own else ()))
    counts = presenting.counts(post, own, len(content.texts)) if post else [{}] * len(content.texts)
    return [
        {
            "text": text,
            "count": count,
            "is_sent": position in pieces and pieces[position].is_sent,
            "files": [
                (media, field := typed.alt_field(media), content.others.get(field, media.alt_text))
                for media in (pieces[position].media if position in pieces else ())
            ],
        }
        for position, (text, count) in enumerate(zip(content.texts, counts, strict=True))
    ]


def _options(own: Variant, content: Content) -> list[tuple[str, Option, str]]:
    offers = own.rules.offers().items()
    return [(field := f"option-{name}", offer, content.others.get(field, own.options[name])) for name, offer in offers]


def _tabs(post: Selection | None, chosen: list[Connection]) -> list[tuple[Connection, bool]]:
    """Each account that can be given something of its own, and whether it has its own text."""
    tabs = (
        [(post.account_of(each), bool(each.own_texts)) for each in post.waiting]
        if post
        else [(each, False) for each in chosen]
    )
    is_needed = len(tabs) > 1 or any(
        rules_of(each).offers() or (is_own and not (post and post.edited)) for each, is_own in tabs
    )
    return tabs if is_needed else []
