"""Telling the user of the items that were picked, and why."""
