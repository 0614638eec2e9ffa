from typing import Any

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import post_delete


def delete_file(instance: Any, **_: object) -> None:
    storage, name = instance.file.storage, instance.file.name
    sharing = type(instance).objects.for_chat(instance.chat_id).filter(file=name)

    def delete_unless_shared() -> None:
        if not sharing.exists():
            storage.delete(name)

    transaction.on_commit(delete_unless_shared, robust=True)


class PublishingConfig(AppConfig):
    name = "publishing"

    def ready(self) -> None:
        # A signal, because most media rows go by cascade.
        post_delete.connect(delete_file, sender=self.get_model("Media"))
