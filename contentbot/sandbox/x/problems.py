"""X's errors, in its own words."""

from ..wire import Json, Refusal

TYPES = "https://api.twitter.com/2/problems/"

NOT_PERMITTED = "You are not permitted to perform this action."
DUPLICATE = "You are not allowed to create a Tweet with duplicate content."
NOT_SUMMONED = "You can only reply to or quote posts where you are mentioned or are the author."
PARENT_MISSING = "You attempted to reply to a Tweet that is deleted or not visible to you."
CASHTAGS = "Posts are limited to a maximum of one cashtag ($SYMBOL)."
READ_ONLY = "Your client app is not configured with the appropriate oauth1 app permissions for this endpoint."


def problem(status: int, title: str, detail: str | None = None, kind: str | None = None) -> Refusal:
    problem_type = TYPES + kind if kind else "about:blank"
    return Refusal(status, {"title": title, "detail": detail or title, "type": problem_type, "status": status})


def unauthorized() -> Refusal:
    return problem(401, "Unauthorized")


def forbidden(detail: str, kind: str | None = None) -> Refusal:
    return problem(403, "Forbidden", detail, kind)


def invalid(message: str, **parameters: object) -> Refusal:
    return Refusal(
        400,
        {
            "errors": [{"parameters": {name: [str(value)] for name, value in parameters.items()}, "message": message}],
            "title": "Invalid Request",
            "detail": "One or more parameters to your request was invalid.",
            "type": TYPES + "invalid-request",
        },
    )


# The rest are entries of `errors`, which X sends under HTTP 200.


def not_found(resource: str, parameter: str, value: object) -> Json:
    detail = f"Could not find {resource} with {parameter}: [{value}]."
    return _entry("Not Found Error", "resource-not-found", detail, resource, parameter, value)


def suspended(parameter: str, value: object) -> Json:
    return _entry("Forbidden", "resource-not-found", f"User has been suspended: [{value}].", "user", parameter, value)


def not_authorized(resource: str, parameter: str, value: object) -> Json:
    noun = "Tweet" if resource == "tweet" else resource
    detail = f"Sorry, you are not authorized to see the {noun} with {parameter}: [{value}]."
    return _entry("Authorization Error", "not-authorized-for-resource", detail, resource, parameter, value)


def _entry(title: str, kind: str, detail: str, resource: str, parameter: str, value: object) -> Json:
    return {
        "value": str(value),
        "detail": detail,
        "title": title,
        "resource_type": resource,
        "parameter": parameter,
        "resource_id": str(value),
        "type": TYPES + kind,
    }
