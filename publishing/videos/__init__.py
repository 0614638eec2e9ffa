"""Avatar videos, from a script to a draft."""
