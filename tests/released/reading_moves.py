"""The part of `moves.py` for sources and items."""

import hashlib

from django.contrib.auth.models import Permission

from tenants.models import Charge, Notice
from tests.released.problem_moves import found
from twitter.models import Feedback, Item, Offer, Source, SourceOverview
from twitter.sources.feeds.address_keys import OWN_LINK

OLD_NAMES = {"source": "twitteraccount", "item": "tweet", "sourceoverview": "accountoverview"}


def _from(model):
    """Gives the function today's row for the old one's id. It returns the columns that have moved."""

    def decorate(moved):
        return lambda old: (row := model._base_manager.filter(pk=old["id"]).first()) and vars(row) | moved(row, old)

    return decorate


def _number(text):
    return int(text) if text else None


def _first_id(chat_id, article):
    """What an item went by: its id on X, and elsewhere a negative hash of its key."""
    if not article or article.isdigit():
        return _number(article)
    key = Item.objects.for_chat(chat_id).get(article=article).key
    return -1 - (int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) >> 2)


@_from(Source)
def _account(row, old):
    gap = row.cursor.get("gap", {})
    place = {"since_id": row.cursor.get("since_id"), "gap_posts_read": gap.get("read", 0)}
    place |= {"gap_after_id": gap.get("after"), "gap_before_id": gap.get("before")}
    place["trouble"] = found(old, "source", old["id"]).reason
    if row.kind == "x":
        assert row.page_url == f"https://x.com/{row.handle}"
        return place | {"x_id": int(row.key), "address": "", "page_url": "", "cursor": {}}
    return place | {"x_id": None, "address": row.address}


@_from(Item)
def _tweet(row, old):
    ids = {"x_id": row.version, "conversation_id": row.conversation, "parent_id": row.parent, "quoted_id": row.quoted}
    moved = {name: _number(text) for name, text in ids.items()}
    moved |= {"account_id": row.source_id, "first_id": _first_id(row.chat_id, row.article)}
    if row.version:
        assert row.link == f"https://x.com/{row.source.handle}/status/{row.version}"
        return moved | {"key": "", "link": ""}
    extras = {name: value for name, value in row.extras.items() if name != OWN_LINK}
    return moved | {"extras": extras, "link": row.own_url if OWN_LINK in row.extras else row.link}


def subject_of(draft):
    first_id = _first_id(draft.chat_id, draft.source_article)
    ids = {"source_id": _number(draft.source_version), "source_author_id": _number(draft.source_author)}
    return ids | {"source_first_id": first_id}


@_from(Notice)
def _notice(row, old):
    ids = row.data.get("source_ids") or row.data.get("account_ids")
    if old["kind"] == row.kind and ids:
        return {"data": {"account_ids": ids}}
    if (old["kind"], row.kind) not in (("account_trouble", "sources_trouble"), ("account_back", "sources_back")):
        return {}
    return {"kind": old["kind"], "data": {"account_id": ids[0]}}


@_from(Permission)
def _permission(row, old):
    action, _, model = row.codename.partition("_")
    return {"codename": f"{action}_{OLD_NAMES[model]}", "name": old["name"]} if model in OLD_NAMES else {}


MOVED = {
    "auth_permission": _permission,
    "tenants_charge": _from(Charge)(lambda row, old: {"author_id": _number(row.source_key)}),
    "tenants_notice": _notice,
    "twitter_accountoverview": _from(SourceOverview)(lambda row, old: {"account_id": row.source_id}),
    "twitter_feedback": _from(Feedback)(lambda row, old: {"first_id": _first_id(row.chat_id, row.article)}),
    "twitter_offer": _from(Offer)(lambda row, old: {"x_id": _number(row.list_id)}),
    "twitter_tweet": _tweet,
    "twitter_twitteraccount": _account,
}
