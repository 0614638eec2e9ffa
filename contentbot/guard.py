"""The bearer token in front of the operator's routes."""

import hashlib
import hmac
from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from tenants.runtime import throttles

MAX_BAD_TOKENS = 10
WINDOW_SECONDS = 60

View = Callable[[HttpRequest], HttpResponse]


def refuse(status: int, message: str, **headers: str) -> JsonResponse:
    return JsonResponse({"error": message}, status=status, headers=headers)


def is_same_secret(given: str, expected: str) -> bool:
    """In constant time, whatever the length or the alphabet of what was given."""
    digests = (hashlib.sha256(text.encode(errors="replace")).digest() for text in (given, expected))
    return hmac.compare_digest(*digests) and bool(expected)


def requires_admin_secret(view: View) -> View:
    @csrf_exempt
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        key = f"bad-token:{request.META.get('REMOTE_ADDR', '')}"
        if throttles.counted(key) >= MAX_BAD_TOKENS:
            return refuse(429, "Too many bad tokens. Wait a minute.", **{"Retry-After": str(WINDOW_SECONDS)})
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if not is_same_secret(token.strip(), settings.ADMIN_SECRET) or scheme.lower() != "bearer":
            throttles.count(key, seconds=WINDOW_SECONDS)
            return refuse(401, "The bearer token is missing or wrong.", **{"WWW-Authenticate": "Bearer"})
        return view(request)

    return guarded
