"""The two ways in. Each loads its library on first use, since every command imports the URLs as it starts."""

from importlib import import_module

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve, set_urlconf
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from contentbot.api import limits, tokens
from contentbot.api.errors import ApiError, explain

_ROUTES = "contentbot.api.routes"


@csrf_exempt
@never_cache
def json_api(request: HttpRequest) -> HttpResponse:
    try:
        match = resolve(request.path_info, urlconf=_ROUTES)
        limits.require_small(request, is_upload=match.url_name == "add_media")
    except Resolver404:
        return _no_route().as_response()
    except ApiError as error:
        return error.as_response()
    if match.url_name == "api-root":
        return _no_route().as_response()
    # The API's description finds its own addresses by name.
    set_urlconf(_ROUTES)
    response = match.func(request, *match.args, **match.kwargs)
    return _not_allowed(response["Allow"]).as_response() if response.status_code == 405 else response


@csrf_exempt
@never_cache
def mcp(request: HttpRequest) -> HttpResponse:
    try:
        _require_own_origin(request)
        if request.method != "POST":
            raise _not_allowed("POST")
        limits.require_small(request)
        token = tokens.authenticate(request)
        return import_module("contentbot.api.mcp").answer(request, token)
    except Exception as error:
        return explain(error).as_response()


def _require_own_origin(request: HttpRequest) -> None:
    """Refuse other sites' pages. Only browsers send an Origin, and Django has checked the Host."""
    origin = request.headers.get("Origin")
    if origin is not None and origin.lower() not in {*filter(None, [settings.PUBLIC_URL]), _origin_of(request)}:
        raise ApiError("forbidden", "Requests from another site's pages are refused.")


def _origin_of(request: HttpRequest) -> str:
    return f"{request.scheme}://{request.get_host().lower()}"


def _no_route() -> ApiError:
    return ApiError("not_found", "There is no such route. See /api/v1/docs.")


def _not_allowed(methods: str) -> ApiError:
    return ApiError("method_not_allowed", f"This route takes {methods}.", headers={"Allow": methods})
