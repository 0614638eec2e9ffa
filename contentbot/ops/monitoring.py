"""The routes that a monitor calls."""

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from contentbot.guard import View, requires_admin_secret
from contentbot.ops import health
from contentbot.ops.metrics import StoredMetrics


def answer_healthz(get_response: View) -> View:
    """The first middleware, because a probe comes by address and plain HTTP, which the others would turn away."""
    return lambda request: healthz(request) if request.path == "/healthz" else get_response(request)


@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        working = {"database": True} | {part.name: part.is_fresh for part in health.check()}
    except DatabaseError:
        working = {"database": False}
    return JsonResponse(working, status=200 if all(working.values()) else 503)


@require_safe
@requires_admin_secret
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(generate_latest(StoredMetrics()), content_type=CONTENT_TYPE_LATEST)
