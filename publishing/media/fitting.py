"""Fitting a saved file for the servers that would not take it as it is."""

import copy
import tempfile
from collections.abc import Iterable
from pathlib import Path

from django.core.files import File

from publishing.media.prepared import Prepared
from publishing.media.storage import on_disk
from publishing.models import Media
from publishing.networks import rules_of
from tenants.clients.errors import Refused
from tenants.clients.web.http import waiting
from tenants.errors import InvalidInput
from tenants.models import Connection

_OF_THE_FILE = ("file", "kind", "mime", "size", "width", "height")


def store(chat_id: int, prepared: Prepared) -> Media:
    """Put a file in storage. Its row is not saved."""
    media = Media(chat_id=chat_id, kind=prepared.kind, mime=prepared.mime, size=prepared.size, frames=prepared.frames)
    media.width, media.height, media.seconds = prepared.width, prepared.height, prepared.seconds or 0
    with prepared.path.open("rb") as file:
        media.file.save(f"media.{prepared.mime.split('/')[1]}", File(file), save=False)
    return media


def fit_for(connections: Iterable[Connection], media: Media, source: Path) -> None:
    """Add to `media.new_fittings` one for each server that needs it, or to `media.unfit` why there can be none."""
    in_need = {each.fitting_key: rules for each in connections if (rules := rules_of(each)).needs_fitting(media)}
    for key, rules in in_need.items():
        with tempfile.TemporaryDirectory() as workdir:
            try:
                fitting = store(media.chat_id, rules.fit(media, source, Path(workdir)))
            except InvalidInput as problem:
                media.unfit = media.unfit | {key: str(problem)}
            else:
                fitting.fitted_for = key
                media.new_fittings.append(fitting)


def save_fittings(media: Media) -> None:
    for fitting in media.new_fittings:
        if fitting.pk is None:
            fitting.fitted_from = media
            fitting.save()


def as_fitted(media: Media, connection: Connection) -> Media:
    """The media with the file that this account gets. One that was connected since has its fitting made now."""
    if not rules_of(connection).needs_fitting(media):
        return media
    fittings = media.fittings.filter(fitted_for=connection.fitting_key)
    if not fittings.exists():
        with on_disk(media) as source, waiting():
            fit_for([connection], media, source)
        save_fittings(media)
    if (fitting := fittings.first()) is None:
        raise Refused(media.unfit[connection.fitting_key])
    fitted = copy.copy(media)
    for name in _OF_THE_FILE:
        setattr(fitted, name, getattr(fitting, name))
    return fitted
