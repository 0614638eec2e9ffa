"""From a Telegram update to its handler."""
