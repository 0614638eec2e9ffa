"""What the user wrote, and each way to change it."""
