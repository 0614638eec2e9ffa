"""What each template shows, looked up when the message is sent. Importing this package registers the lookups."""

from contentbot.bot.screens import drafts, exports, reports, watching

__all__ = ["drafts", "exports", "reports", "watching"]
