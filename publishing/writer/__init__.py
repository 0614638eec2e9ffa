"""Drafts that a language model writes in the user's voice."""
