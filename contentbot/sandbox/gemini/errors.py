"""Google's errors."""

from ..wire import Json, Refusal

_RPC = "type.googleapis.com/google.rpc."


def error(code: int, status: str, message: str, *details: Json) -> Refusal:
    body: Json = {"code": code, "message": message, "status": status}
    if details:
        body["details"] = details
    return Refusal(code, {"error": body})


def invalid(message: str, *details: Json) -> Refusal:
    return error(400, "INVALID_ARGUMENT", message, *details)


def bad_key() -> Refusal:
    return invalid("API key not valid. Please pass a valid API key.", _reason("API_KEY_INVALID"))


def suspended(key: str) -> Refusal:
    message = f"Permission denied: Consumer 'api_key:{key}' has been suspended."
    return error(403, "PERMISSION_DENIED", message, _reason("CONSUMER_SUSPENDED"))


def denied() -> Refusal:
    return error(403, "PERMISSION_DENIED", "Your project has been denied access. Please contact support.")


def spending_capped() -> Refusal:
    return error(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap.")


def credits_depleted(code: int) -> Refusal:
    return error(code, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted.")


def deadline_too_short(seconds: int) -> Refusal:
    return invalid(f"Manually set deadline {seconds}s is too short. Minimum allowed deadline is 10s.")


def not_on_free_tier(model: str) -> Refusal:
    return exhausted(
        True, 54, f" Quota exceeded for metric: generate_content_free_tier_requests, limit: 0, model: {model}"
    )


def no_such_model(model: str, version: str) -> Refusal:
    message = f"models/{model} is not found for API version {version}, or is not supported for generateContent."
    return error(404, "NOT_FOUND", message)


def exhausted(daily: bool, seconds: float, detail: str = "") -> Refusal:
    quota = f"GenerateRequestsPer{'Day' if daily else 'Minute'}PerProjectPerModel-FreeTier"
    return error(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details." + detail,
        {"@type": _RPC + "QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": _RPC + "RetryInfo", "retryDelay": f"{seconds:g}s"},
    )


def _reason(reason: str) -> Json:
    return {"@type": _RPC + "ErrorInfo", "reason": reason, "domain": "googleapis.com"}
