from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate, pre_migrate

from contentbot import id_counters
from contentbot.checks import check_settings


class ContentbotConfig(AppConfig):
    name = "contentbot"

    def ready(self) -> None:
        checks.register(check_settings, "contentbot")
        pre_migrate.connect(id_counters.note)
        post_migrate.connect(id_counters.put_back)
