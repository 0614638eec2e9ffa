"""The web app, under /app/. It parses, calls the same use cases as the bot, and presents."""
