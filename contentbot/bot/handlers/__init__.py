"""Handlers parse, call one use case and say what to show. Importing this package registers them all."""

from contentbot.bot.handlers import (
    accounts,
    basics,
    digests,
    editing,
    files,
    imports,
    keys,
    models,
    preferences,
    publishing,
    setup,
    videos,
    watching,
    writing,
)

__all__ = [
    "accounts",
    "basics",
    "digests",
    "editing",
    "files",
    "imports",
    "keys",
    "models",
    "preferences",
    "publishing",
    "setup",
    "videos",
    "watching",
    "writing",
]
