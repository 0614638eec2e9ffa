"""JSON from outside, made fit for either database."""

from typing import Any

from tenants.parsing.decoding import storable


def storable_json(value: Any) -> Any:
    """SQLite would store a NUL that PostgreSQL refuses, so that its backup could not be restored there."""
    if isinstance(value, dict):
        return {storable_json(key): storable_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(each) for each in value]
    return storable(value) if isinstance(value, str) else value
