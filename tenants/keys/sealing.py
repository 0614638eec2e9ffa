"""Rows with a part that is stored encrypted. `rotate_keys` and backups find them by this class and its column."""

import json
from typing import Any, ClassVar

from django.db import models

from tenants.keys.encryption import seal, unseal


class Sealed(models.Model):
    # Whether the row is still worth having once the key to its sealed part is lost.
    outlives_its_key: ClassVar[bool] = False

    chat_id: int
    sealed = models.TextField(editable=False)

    class Meta:
        abstract = True

    @classmethod
    def seal(cls, chat_id: int, content: dict[str, Any]) -> str:
        """The class's name is bound into the result, so renaming a class means sealing its rows again."""
        return seal(json.dumps(content), chat_id=chat_id, name=cls._sealed_as())

    def unseal(self) -> dict[str, Any]:
        return json.loads(unseal(self.sealed, chat_id=self.chat_id, name=self._sealed_as())) if self.sealed else {}

    @classmethod
    def _sealed_as(cls) -> str:
        return (cls._meta.concrete_model or cls).__name__
