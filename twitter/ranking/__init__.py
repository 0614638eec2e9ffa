"""Judging which items are worth a look, and learning from ratings."""
