"""Moving everything that is encrypted to the newest key, while the bot keeps running."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db.models import Count, QuerySet, Value
from django.db.models.functions import Left, StrIndex

from contentbot.ops.files import written_whole
from tenants.keys import encryption
from tenants.keys.sealing import Sealed
from tenants.models import Credential
from tenants.runtime import leases

BATCH = 500


@dataclass
class Rotation:
    resealed: int = 0
    unreadable: list[Credential | Sealed] = field(default_factory=list)


def rows_by_key() -> Counter[str]:
    """How many rows each key id is needed for."""
    key_id = Left("sealed", StrIndex("sealed", Value(":")) - 1)
    counts: Counter[str] = Counter()
    for rows in _encrypted():
        counts.update(dict(rows.filter(sealed__contains=":").values_list(key_id).annotate(Count("pk"))))
    return counts


def add_key(file: Path) -> None:
    """The old keys stay after the new one: backups need them, and so does a job that has loaded its rows."""
    # Two at once would each write a file that lacks the other's key.
    with leases.holding("add_key", seconds=60):
        owner = file.stat()
        keys = [encryption.new_secret(), *encryption.current_keys()]
        with written_whole(file) as new:
            new.write(f"{','.join(keys)}\n".encode())
            # Under sudo, the file would otherwise be closed to the running service.
            os.fchown(new.fileno(), owner.st_uid, -1)


def reseal_everything() -> Rotation:
    rotation = Rotation()
    for rows in _encrypted():
        for row in _in_batches(rows.exclude(sealed__startswith=f"{encryption.current_key_ids()[0]}:")):
            try:
                sealed = _sealed_afresh(row)
            except encryption.CannotDecrypt:
                rotation.unreadable.append(row)
            else:
                rotation.resealed += _if_unchanged(row).update(sealed=sealed)
    return rotation


def discard(row: Credential | Sealed) -> None:
    if isinstance(row, Sealed) and row.outlives_its_key:
        _if_unchanged(row).update(sealed="")
    else:
        _if_unchanged(row).delete()


def _encrypted() -> list[QuerySet[Any]]:
    models = [model for model in apps.get_models() if issubclass(model, Credential | Sealed)]
    return [model._default_manager.exclude(sealed="") for model in models if not model._meta.proxy]


def _in_batches(rows: QuerySet[Any]) -> Iterator[Any]:
    batch = list(rows.order_by("pk")[:BATCH])
    while batch:
        yield from batch
        batch = list(rows.filter(pk__gt=batch[-1].pk).order_by("pk")[:BATCH])


def _sealed_afresh(row: Credential | Sealed) -> str:
    if isinstance(row, Sealed):
        return row.seal(row.chat_id, row.unseal())
    text = encryption.unseal(row.sealed, chat_id=row.chat_id, name=row.name)
    return encryption.seal(text, chat_id=row.chat_id, name=row.name)


def _if_unchanged(row: Credential | Sealed) -> QuerySet[Any]:
    """Whatever was saved since the row was read is newer, and wins."""
    return type(row)._default_manager.filter(pk=row.pk, sealed=row.sealed)
