"""Checking an installation from end to end. Nothing here posts, sends a message, reads a post or runs a model."""
