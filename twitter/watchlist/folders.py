"""Folders of sources, and what can be done to all the sources in one."""

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Lower

from tenants.errors import InvalidInput
from tenants.parsing.validation import within
from twitter.models import Folder, Source
from twitter.watchlist import watching
from twitter.watchlist.thresholds import inherit_thresholds


def folders_of(chat_id: int) -> QuerySet[Folder]:
    """By name, each with its `source_count` and `paused_count`."""
    watched = Q(sources__is_removed=False)
    return (
        Folder.objects.for_chat(chat_id)
        .annotate(
            source_count=Count("sources", filter=watched),
            paused_count=Count("sources", filter=watched & Q(sources__is_paused=True)),
        )
        .order_by(Lower("name"))
    )


def sources_in(folder: Folder) -> QuerySet[Source]:
    return watching.sources_of(folder.chat_id).filter(folder=folder)


def folder_named(chat_id: int, name: str) -> Folder:
    """Find it, whatever the case of the letters, or make it."""
    return Folder.named(chat_id, _clean(name))


def rename(folder: Folder, name: str) -> None:
    name = _clean(name)
    if Folder.called(folder.chat_id, name) not in (None, folder):
        raise InvalidInput("You already have a folder with that name.")
    _row(folder).update(name=name)


@transaction.atomic
def move(folder: Folder | None, *sources: Source) -> None:
    """With no folder, take the sources out of theirs."""
    if sources:
        watching.rows_of(*sources).exclude(folder=folder).update(folder=folder, is_paused_with_folder=False)
        inherit_thresholds(sources[0].chat_id)


@transaction.atomic
def set_threshold(folder: Folder, value: str | int | None) -> None:
    """With no value, its sources follow the user's default again. One with a threshold of its own keeps that."""
    _row(folder).update(threshold=None if value is None else watching.parse_threshold(value))
    inherit_thresholds(folder.chat_id)


@transaction.atomic
def pause(folder: Folder) -> None:
    running = list(sources_in(folder).filter(is_paused=False))
    watching.pause(*running)
    sources_in(folder).filter(pk__in=[each.pk for each in running]).update(is_paused_with_folder=True)


def resume(folder: Folder) -> None:
    """This undoes the folder's pause, and leaves a source that was paused by itself. Asked again, it resumes those."""
    paused = sources_in(folder).filter(is_paused=True)
    watching.resume(*(paused.filter(is_paused_with_folder=True) or paused))


@transaction.atomic
def remove(folder: Folder, *, keep_sources: bool = False) -> None:
    if not keep_sources:
        watching.remove(*sources_in(folder))
    _row(folder).delete()
    inherit_thresholds(folder.chat_id)


def _clean(name: str) -> str:
    if name := within(" ".join(name.split()), Folder.MAX_NAME):
        return name
    raise InvalidInput("A folder needs a name.")


def _row(folder: Folder) -> QuerySet[Folder]:
    return Folder.objects.for_chat(folder.chat_id).filter(pk=folder.pk)
