"""One article in several of a user's sources.

Each source's copy is an item of its own, so each is held to its own source's settings. Copies share an `article`, by
which they are scored once, told once, rated and drafted from.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from twitter.models import Item
from twitter.sources.base import short_key
from twitter.sources.text import bare_link


def article_at(link: str) -> str:
    """The name that all items with this link share. A site's home page is no article."""
    bare = bare_link(link)
    return short_key(bare) if "/" in bare or "?" in bare else ""


def name_articles(chat_id: int, new: list[Item]) -> None:
    """A post goes by its key. So does an article whose link its source has used before, as a status page does."""
    names = ["" if item.is_post else article_at(item.link) for item in new]
    if not any(names):
        return
    taken = set(Item.objects.for_chat(chat_id).filter(article__in=names).values_list("source", "article"))
    for item, name in zip(new, names, strict=True):
        item.article = name if name and (item.source_id, name) not in taken else item.key
        taken.add((item.source_id, name))


def by_article(items: Iterable[Item]) -> dict[str, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[item.article].append(item)
    return dict(groups)


def other_copies(chat_id: int, items: Collection[Item]) -> dict[str, list[Item]]:
    rows = Item.objects.for_chat(chat_id)
    # Most have none, and asking for ids costs a fifth of asking for rows.
    ids = set(rows.filter(article__in={item.article for item in items}).values_list("pk", flat=True))
    others = ids.difference(item.pk for item in items)
    return by_article(rows.filter(pk__in=others).select_related("source").order_by("pk")) if others else {}


def fullest(copies: list[Item]) -> Item:
    return copies[0] if len(copies) == 1 else max(copies, key=lambda copy: len(copy.body))


def told_among(copies: Iterable[Item]) -> Item | None:
    """The copy that the user has had: in a digest, or as their own work."""
    told = [copy for copy in copies if copy.announced_at or copy.status == Item.Status.OWN]
    return min(told, key=lambda copy: copy.same_story_as_id is not None, default=None)
