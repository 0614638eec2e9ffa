"""Deprecated: this is now `contentbot.serving.loop`, since it runs both the bot's work and cron's."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # Looked up on use, so that importing `bot` never imports the layers above it.
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module("contentbot.serving.loop"), name)
