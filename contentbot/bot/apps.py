from django.apps import AppConfig


class BotConfig(AppConfig):
    name = "contentbot.bot"
    verbose_name = "Telegram"
