from importlib import import_module
from pkgutil import iter_modules

from django.apps import AppConfig, apps
from django.db.models.signals import post_migrate, pre_delete

from contentbot.admin import pages


class AdminConfig(AppConfig):
    name = "contentbot.admin"
    label = "contentbot_admin"

    def ready(self) -> None:
        # Models cannot be imported until every app has loaded.
        from contentbot.admin import log, viewers

        # Importing a module registers its pages.
        for module in iter_modules(pages.__path__, f"{pages.__name__}."):
            import_module(module.name)
        last_to_migrate = [app for app in apps.get_app_configs() if app.models_module][-1]
        post_migrate.connect(viewers.update_group, sender=last_to_migrate)
        pre_delete.connect(log.forget_user, sender="tenants.Tenant")
