"""Fixed-window rate limits, and the headers that report them."""

import math
import time
from collections.abc import Hashable
from dataclasses import dataclass

from ..wire import Refusal
from .problems import problem

QUARTER_HOUR = 900
DAY = 86400


@dataclass(slots=True)
class Window:
    resets_at: int
    used: int = 0


@dataclass(slots=True)
class Bucket:
    header: str
    key: Hashable
    limit: int
    seconds: int


class Limiter:
    def __init__(self) -> None:
        self._windows: dict[Hashable, Window] = {}

    def take(self, buckets: list[Bucket]) -> dict[str, str]:
        """Count one call in every bucket and return the headers, or refuse if any is empty."""
        windows = [(bucket, self._window(bucket)) for bucket in buckets]
        allowed = all(window.used < bucket.limit for bucket, window in windows)
        headers: dict[str, str] = {}
        for bucket, window in windows:
            window.used += allowed
            headers |= limit_headers(bucket.header, bucket.limit, max(0, bucket.limit - window.used), window.resets_at)
        if not allowed:
            raise too_many_requests(headers)
        return headers

    def _window(self, bucket: Bucket) -> Window:
        now = time.time()
        window = self._windows.get((bucket.header, bucket.key))
        if window is None or window.resets_at <= now:
            window = self._windows[bucket.header, bucket.key] = Window(math.ceil(now + bucket.seconds))
        return window


def limit_headers(prefix: str, limit: int, remaining: int, reset: int) -> dict[str, str]:
    return {f"{prefix}-limit": str(limit), f"{prefix}-remaining": str(remaining), f"{prefix}-reset": str(reset)}


def too_many_requests(headers: dict[str, str]) -> Refusal:
    refusal = problem(429, "Too Many Requests")
    refusal.response.headers |= headers
    return refusal
