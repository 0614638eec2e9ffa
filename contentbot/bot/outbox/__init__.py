"""From a stored notice to a Telegram message."""
