"""What each user has spent, and what they may still spend."""
