"""What each template shows, looked up when the message is sent. Importing this package registers the lookups."""

from contentbot.bot.screens import card, connections, drafts, exports, mentions, moving, reports, results, watching

__all__ = ["card", "connections", "drafts", "exports", "mentions", "moving", "reports", "results", "watching"]
