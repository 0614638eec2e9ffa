"""The one shape in which the API, MCP and jobs say what went wrong."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig, SuspiciousOperation
from django.db import OperationalError
from django.http import JsonResponse
from django.http.multipartparser import MultiPartParserError

from publishing.drafts.selection import Stale
from tenants.billing.budget import OverBudget
from tenants.clients.errors import ServiceError
from tenants.context import Stopped
from tenants.errors import Forbidden, InvalidInput

logger = logging.getLogger(__name__)

STATUSES = {
    "bad_request": 400,
    "unauthorized": 401,
    "over_budget": 402,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "stale_revision": 409,
    "too_large": 413,
    "invalid": 422,
    "idempotency_key_reused": 422,
    "rate_limited": 429,
    "internal": 500,
    "service_failed": 502,
    "unavailable": 503,
}
_FAULTS_NAMED = 5


class ApiError(Exception):
    def __init__(self, code: str, message: str, *, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.headers = dict(headers or {})

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": str(self)}}

    def as_response(self) -> JsonResponse:
        return JsonResponse(self.as_json(), status=STATUSES[self.code], headers=self.headers)


def explain(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case ObjectDoesNotExist():
            return ApiError("not_found", "There is nothing with that id.")
        case Stale():
            return ApiError("stale_revision", "That draft has changed, is going out or is finished. Read it again.")
        case OverBudget():
            return ApiError("over_budget", "That would go past the monthly budget, which only the user can raise.")
        case Stopped():
            return ApiError("forbidden", "The user has paused the bot.")
        case Forbidden():
            return ApiError("forbidden", str(error))
        case InvalidInput():
            return ApiError("invalid", str(error))
        case ServiceError():
            return ApiError("service_failed", str(error))
        case RequestDataTooBig():
            return ApiError("too_large", "The request is too large.")
        case MultiPartParserError() | SuspiciousOperation():
            return ApiError("bad_request", "The request could not be read.")
        case OperationalError():
            logger.warning("The database did not answer: %s", error)
            return ApiError("unavailable", "The database did not answer. Try again.", headers={"Retry-After": "5"})
    logger.error("A token's request could not be served", exc_info=error)
    return ApiError("internal", "Something went wrong here. The operator's log has the cause.")


def malformed(faults: Iterable[Mapping[str, Any]]) -> ApiError:
    """Word pydantic's errors, naming each field and quoting no value."""
    lines = [f"{'.'.join(map(str, fault['loc']))[:80] or 'body'}: {fault['msg']}." for fault in faults]
    return ApiError("bad_request", " ".join(lines[:_FAULTS_NAMED]))
