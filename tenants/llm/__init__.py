"""Which language model a user has, and when it may be asked."""
