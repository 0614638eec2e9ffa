"""Checking an installation from end to end. Only `live`, and what it calls, posts or reads a post."""
