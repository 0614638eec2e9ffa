from importlib import import_module
from pkgutil import iter_modules

from django.apps import AppConfig

from contentbot.admin import pages


class AdminConfig(AppConfig):
    name = "contentbot.admin"
    label = "contentbot_admin"

    def ready(self) -> None:
        # Importing a module registers its pages.
        for module in iter_modules(pages.__path__, f"{pages.__name__}."):
            import_module(module.name)
