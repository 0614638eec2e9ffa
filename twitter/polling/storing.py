"""Recording what came of reading a source: its entries, each once, and whether it fails."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet

from tenants import problems
from tenants.models import Problem
from tenants.models.tenant import is_working
from tenants.outbox import notify
from tenants.parsing.storable import storable_json
from tenants.runtime import throttles
from twitter.digests.copies import name_articles
from twitter.digests.gathering import refresh_digest_of
from twitter.models import Item, Source
from twitter.sources.base import MAX_NEW_ENTRIES, Entry

Status = Item.Status

# How far a network's clock may be behind ours.
_CLOCK_MARGIN = timedelta(hours=1)
_DAY_SECONDS = 86400


def wanted_sources(chat_id: int) -> QuerySet[Source]:
    return Source.objects.for_chat(chat_id).filter(is_working("chat__"), is_paused=False, is_private=False)


def unless_restarted(source: Source) -> QuerySet[Source]:
    """Its row, for moving its cursor. If the user has resumed it meanwhile, that fresh start stands."""
    return Source.objects.for_chat(source.chat_id).filter(pk=source.pk, watch_from=source.watch_from)


def is_from_before(source: Source, entry: Entry, *, has_place: bool) -> bool:
    """Whether it was posted before watching began. Until the source has a place, dates alone decide."""
    posted_at = [entry, *entry.parts][-1].posted_at
    if not has_place:
        return posted_at < source.watch_from
    # An article's date proves nothing, but a post's does.
    return bool(source.is_person or entry.author) and posted_at < source.watch_from - _CLOCK_MARGIN


def tell_of_gap(source: Source) -> None:
    """Once a day at most, since a busy topic has one at every fetch. Call it in a transaction."""
    if throttles.count(f"gap:{source.pk}", seconds=_DAY_SECONDS) == 1:
        notify(source.chat_id, "items_skipped", source_id=source.pk, limit=MAX_NEW_ENTRIES)


def store_entries(source: Source, entries: Sequence[Entry]) -> int:
    """Returns how many were new and worth reading. Known ones gain their edits and parts. Call it in a transaction."""
    return store_together(source.chat_id, {source: entries})


def store_together(chat_id: int, entries_of: Mapping[Source, Sequence[Entry]]) -> int:
    """The same for several of a user's sources, in the queries that one takes."""
    pairs = [(source, entry) for source, entries in entries_of.items() for entry in entries]
    if not pairs:
        return 0
    items = Item.objects.for_chat(chat_id)
    keys = {each.key for _, entry in pairs for each in (entry, *entry.parts)}
    ids = list(items.filter(source__in=[source.pk for source in entries_of], key__in=keys).values_list("pk", flat=True))
    known = {(item.source_id, item.key): item for item in items.filter(pk__in=ids)} if ids else {}
    unknown = {
        (source.pk, entry.key): (source, entry) for source, entry in pairs if (source.pk, entry.key) not in known
    }
    new = [_new_item(source, entry) for source, entry in unknown.values()]
    name_articles(chat_id, new)
    known |= zip(unknown, items.bulk_create(new), strict=True)
    for source, entry in pairs:
        item = known[source.pk, entry.key]
        if entry.version and int(entry.version) > int(item.version):
            _apply_edit(item, entry)
        if parts := [_new_item(source, part) for part in entry.parts if (source.pk, part.key) not in known]:
            _add_parts(item.head or item, parts)
            known |= {(source.pk, part.key): part for part in parts}
    counts = Counter(item.source_id for item in new if item.status != Status.DROPPED)
    for count in set(counts.values()):
        rows = Source.objects.for_chat(chat_id).filter(pk__in=[pk for pk in counts if counts[pk] == count])
        rows.update(posts_since_overview=F("posts_since_overview") + count)
    return counts.total()


def store_troubles(chat_id: int, states: Mapping[Source, tuple[str, str | None]]) -> None:
    """Take each source's error, which is empty if it was read, and a reason if the user should be told of it.

    The reason is None for a failure that is not the source's own. One message tells of all that began to fail
    together, as they do when a network is down.
    """
    if not (states := {source: state for source, state in states.items() if state[0] or source.last_error}):
        return
    known = {problem.subject: problem for problem in problems.problems_of(chat_id, Problem.Kind.SOURCE)}
    changed, failing, back = [], [], []
    with transaction.atomic():
        for source, (error, reason) in states.items():
            if error != source.last_error:
                source.last_error = error
                changed.append(source)
            problem = known.get(source.pk)
            if error and reason is not None:
                if not problem or (problem.message, problem.reason) != (error, reason):
                    details = {"about": str(source), "message": error, "reason": reason}
                    problem = problems.note(chat_id, Problem.Kind.SOURCE, source.pk, **details)
                if reason and problems.is_news(problem):
                    failing.append(source.pk)
            elif problem and not error:
                problem.delete()
                if problem.told_at:
                    back.append(source.pk)
        Source.objects.for_chat(chat_id).bulk_update(changed, ["last_error"])
        if failing:
            notify(chat_id, "sources_trouble", source_ids=failing)
        if back:
            notify(chat_id, "sources_back", source_ids=back)


def told_unreadable(chat_id: int) -> set[int]:
    """The ids of the sources that their user has been told cannot be read."""
    told = problems.problems_of(chat_id, Problem.Kind.SOURCE).exclude(told_at=None)
    return set(told.values_list("subject", flat=True))


def _new_item(source: Source, entry: Entry) -> Item:
    status = Status.DROPPED if entry.is_left_out else Status.UNLINKED if entry.parent else Status.PENDING
    fields = storable_json(entry.model_dump(exclude={"parts", "is_left_out", "is_archive"}))
    return Item(source=source, article=entry.key, has_media="pictures" in entry.extras, status=status, **fields)


def _add_parts(head: Item, parts: list[Item]) -> None:
    for part in parts:
        part.head, part.status = head, Status.PART
    Item.objects.for_chat(head.chat_id).bulk_create(parts)
    head.last_part_at = parts[-1].posted_at
    head.status = Status.ANNOUNCED if head.announced_at else Status.PENDING
    head.save(update_fields=["last_part_at", "status"])
    refresh_digest_of(head)


def _apply_edit(item: Item, entry: Entry) -> None:
    item.version, item.link = entry.version, entry.link
    if item.status != Status.DROPPED:
        item.text, item.has_media, item.extras = entry.text, "pictures" in entry.extras, entry.extras
    if item.status in (Status.LOW, Status.PICKED):
        item.status = Status.PENDING
    item.save(update_fields=["version", "link", "text", "extras", "has_media", "status"])
    refresh_digest_of(item.head or item)
