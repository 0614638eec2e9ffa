from importlib import import_module

from django.apps import AppConfig


class BotConfig(AppConfig):
    name = "contentbot.bot"
    verbose_name = "Telegram"

    def ready(self) -> None:
        # Any process may put a notice into words, and its buttons are checked against the handlers.
        import_module("contentbot.bot.handlers")
        import_module("contentbot.bot.jobs")
