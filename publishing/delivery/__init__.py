"""Sending a due delivery exactly once, and what happens when that fails."""
