"""Rows with a part that is stored encrypted. `rotate_keys` and backups find them by this class and its column."""

import json
from typing import Any, ClassVar

from django.db import models

from tenants.keys.encryption import seal, unseal


class Sealed(models.Model):
    # It is bound into each ciphertext, so it never changes, whatever the model comes to be called.
    sealed_as: ClassVar[str]
    # Whether the row is still worth having once the key to its sealed part is lost.
    outlives_its_key: ClassVar[bool] = False

    chat_id: int
    sealed = models.TextField(editable=False)

    class Meta:
        abstract = True

    @classmethod
    def seal(cls, chat_id: int, content: dict[str, Any]) -> str:
        return seal(json.dumps(content), chat_id=chat_id, name=cls.sealed_as)

    def unseal(self) -> dict[str, Any]:
        return json.loads(unseal(self.sealed, chat_id=self.chat_id, name=self.sealed_as)) if self.sealed else {}
