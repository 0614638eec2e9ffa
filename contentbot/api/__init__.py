"""The doors for scripts and assistants: tokens, the JSON API, MCP and webhooks."""
