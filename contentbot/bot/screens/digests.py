"""Digests, the other lists of items, and what became of an item."""

from django.core.paginator import Paginator

from contentbot.bot.outbox.messages import Values, screen
from contentbot.bot.screens.items import headline, listing, page_of
from publishing.standing import Standing
from tenants.models import Tenant
from twitter.digests import explaining, saving
from twitter.digests.gathering import find_digest, open_page
from twitter.digests.word_rules import rules_of
from twitter.polling.readers import is_billed
from twitter.sources.x.handles import PostLink
from twitter.watchlist.folders import folders_of

LIST_PAGE_SIZE = 5
CHOICE_PAGE_SIZE = 8
_LABEL_UNITS = 40


@screen("digest")
def digest(user: Tenant, *, digest_id: int) -> Values | None:
    digest = find_digest(user.chat_id, digest_id)
    page, items = open_page(digest, user.digest_page_size)
    if not items:
        return None
    is_unranked = all(item.score is None and not item.reason for item in items)
    return {"digest": digest, "is_unranked": is_unranked, **listing(user, page, items)}


@screen("digest_update")
def digest_update(user: Tenant, *, digest_id: int) -> Values | None:
    values = digest(user, digest_id=digest_id)
    notice = values["digest"].notice if values else None
    return {**values, "edits_only": notice.message_id} if values and notice and notice.message_id else None


@screen("missed")
def missed(user: Tenant, *, page: int = 1) -> Values:
    return page_of(user, list(explaining.near_misses(user.chat_id).values_list("pk", flat=True)), page, LIST_PAGE_SIZE)


@screen("saved")
def saved(user: Tenant, *, page: int = 1) -> Values:
    return page_of(user, list(saving.saved_items(user.chat_id).values_list("pk", flat=True)), page, LIST_PAGE_SIZE)


@screen("found")
def found(user: Tenant, *, item_ids: list[int], page: int = 1, **_: str) -> Values:
    return page_of(user, item_ids, page, LIST_PAGE_SIZE)


@screen("roundup")
def roundup(user: Tenant, *, page: int = 1) -> Values:
    shown = Paginator(saving.saved_items(user.chat_id), CHOICE_PAGE_SIZE).get_page(page)
    labels = ((item, headline(item, _LABEL_UNITS)) for item in shown)
    return {
        "page": shown,
        "choices": [(item, label["headline"] + label.get("rest", "") or item.byline) for item, label in labels],
        "chosen": saving.chosen_for_roundup(user.chat_id).count(),
    }


@screen("word_rules")
def word_rules(user: Tenant, *, kind: str, page: int = 1, **_: str) -> Values:
    return {"page": Paginator(rules_of(user.chat_id).filter(kind=kind), CHOICE_PAGE_SIZE).get_page(page)}


@screen("word_rule")
def word_rule(user: Tenant, *, rule_id: int, folders_page: int = 0) -> Values:
    page = Paginator(folders_of(user.chat_id), CHOICE_PAGE_SIZE).get_page(folders_page or 1)
    return {"rule": rules_of(user.chat_id).get(pk=rule_id), "page": page}


@screen("why")
def why(user: Tenant, *, post_id: int, handle: str | None) -> Values:
    standing = Standing(user)
    return {
        "fate": explaining.explain(user, PostLink(post_id, handle, ""), held_back=standing.reading.held_back),
        "reading": standing.reading,
        "watches_x": any(map(is_billed, standing.sources)),
    }


@screen("why_link")
def why_link(user: Tenant, *, link: str) -> Values:
    return {"fate": explaining.explain_link(user, link)}


@screen("why_item")
def why_item(user: Tenant, *, item_id: int) -> Values:
    return {"fate": explaining.explain_item(user.chat_id, item_id)}
