from importlib import import_module

from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "contentbot.web"
    verbose_name = "Web app"

    def ready(self) -> None:
        # These register /app and the runner of the app's jobs.
        for module in ("chat", "work"):
            import_module(f"{self.name}.{module}")
