"""Accounts on X, which are read with each user's own keys."""
