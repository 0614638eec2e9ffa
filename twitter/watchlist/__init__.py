"""Which sources a user watches, and with what settings."""
