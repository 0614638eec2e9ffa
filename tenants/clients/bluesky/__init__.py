"""Writing to Bluesky, through the PDS that holds an account."""
