"""The accounts that a user posts to, and what each gets of a draft."""
