"""Slow work that a user or their token is waiting for. `bot` and `api` each say how theirs is run."""
