"""What others write to the user's accounts, and the answers."""
