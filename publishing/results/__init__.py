"""What was published, how it did and what it cost."""
