from django.apps import AppConfig
from django.core import checks

from contentbot.checks import check_settings


class ContentbotConfig(AppConfig):
    name = "contentbot"

    def ready(self) -> None:
        checks.register(check_settings, "contentbot")
