"""Finding again what was read or saved: by its words, and then by its meaning."""

from collections import defaultdict

from django.db.models import F, Q, QuerySet

from tenants.clients.web.deadline import Deadline
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.parsing.validation import within
from twitter.digests.phrases import fold, pattern_of, words_of
from twitter.models import Item

MAX_QUERY = 200
MAX_FOUND = 500
# Meaning is looked for in so many: what is saved, and then the newest.
_MAX_COMPARED = 2000
_MAX_BY_MEANING = 20
_SECONDS_FOR_MEANING = 10
_PUNCTUATION = "\"'“”„«»「」(),.;:!?¿¡，、。"


def clean_query(query: str) -> str:
    if not _words_in(query := within(query, MAX_QUERY)):
        raise InvalidInput("Give some words to look for.")
    return query


def search(tenant: Tenant, query: str, *, among: QuerySet[Item] | None = None) -> list[Item]:
    """The best match first, and each article once. It may run the ranking's model, so call it outside a transaction."""
    from twitter.ranking.builtin.finding import by_meaning

    query = clean_query(query)
    items = Item.objects.for_chat(tenant.chat_id).select_related("source") if among is None else among
    items = items.filter(Q(is_purged=False) | Q(saved_at__isnull=False), head=None).exclude(status=Item.Status.DROPPED)
    items = items.order_by(F("saved_at").desc(nulls_last=True), "-posted_at", "-pk")

    ids = _by_words(tenant.chat_id, items, _words_in(query))
    by_id = items.in_bulk(ids)
    compared = list(items.filter(is_purged=False).defer("page_text")[:_MAX_COMPARED])
    close = by_meaning(tenant, query, compared, Deadline(_SECONDS_FOR_MEANING))[:_MAX_BY_MEANING]
    articles: dict[str, Item] = {}
    for item in (*(by_id[pk] for pk in ids if pk in by_id), *close):
        articles.setdefault(item.article, item)
    return list(articles.values())


def _words_in(query: str) -> list[str]:
    return [bare for word in words_of(query) if (bare := word.strip(_PUNCTUATION))]


def _by_words(chat_id: int, items: QuerySet[Item], words: list[str]) -> list[int]:
    """Those that have every word, or a longer form of it. This is done here since SQLite knows only ASCII's cases."""
    starts, wholes = [pattern_of(word, may_go_on=True) for word in words], list(map(pattern_of, words))
    later_parts = defaultdict(list)
    parts = Item.objects.for_chat(chat_id).filter(is_purged=False).exclude(head=None)
    for head, text in parts.values_list("head", "text").iterator():
        later_parts[head].append(text)
    merits = {}
    rows = items.values_list("pk", "title", "text", "page_text", "link", "author", "source__handle")
    for pk, title, *rest in rows.iterator(200):
        text = fold("\n".join([title, *rest, *later_parts[pk]]))
        if all(start.search(text) for start in starts):
            headline = fold(title or rest[0])
            merits[pk] = sum(bool(whole.search(part)) for whole in wholes for part in (headline, text))
    return sorted(merits, key=lambda pk: -merits[pk])[:MAX_FOUND]
