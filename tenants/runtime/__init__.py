"""How processes and threads share the database, the CPU and rate limits."""
