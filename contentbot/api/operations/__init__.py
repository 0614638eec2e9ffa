"""What a token can do. Each function checks its rights, calls a use case and presents the result.

The routes and the MCP tools share them. One that creates something is called through `idempotency.once`.
"""
