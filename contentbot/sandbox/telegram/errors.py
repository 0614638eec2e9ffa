"""Telegram's errors."""

import math

from ..wire import Json, Refusal


def error(code: int, description: str, **parameters: int) -> Refusal:
    body: Json = {"ok": False, "error_code": code, "description": description}
    if parameters:
        body["parameters"] = parameters
    return Refusal(code, body)


def bad_request(reason: str) -> Refusal:
    return error(400, f"Bad Request: {reason}")


def retry_after(seconds: float) -> Refusal:
    wait = math.ceil(seconds)
    return error(429, f"Too Many Requests: retry after {wait}", retry_after=wait)
