from importlib import import_module

from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "contentbot.api"
    verbose_name = "API"

    def ready(self) -> None:
        # These register handlers, screens, jobs and a receiver. The routes are loaded on first use: see `views`.
        for module in ("handlers", "screens", "jobs", "webhooks"):
            import_module(f"{self.name}.{module}")
