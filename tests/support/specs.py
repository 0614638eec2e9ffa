"""Checks logged requests against the services' published specifications.

The files are not ours to ship, so they are read from ../shared/specs, or the folder that CONTENTBOT_SPECS names.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

import jsonschema
import pytest
import yaml

SHARED = Path(__file__).parents[3] / "shared"
FOLDER = Path(os.environ.get("CONTENTBOT_SPECS") or SHARED / "specs")
NOT_CHECKED = f"No request was checked against the services' specifications, because {FOLDER} is missing."

# X's guides and live API say "tweet" where its OpenAPI file says "post".
X_SPELLINGS = {
    "tweet.fields": "post.fields",
    "note_tweet": "note_post",
    "referenced_tweets.id": "referenced_posts",
    "referenced_tweets.id.author_id": "referenced_posts",
    "edit_history_tweet_ids": "edit_history_post_ids",
}
# Valid in tweet.fields, but the OpenAPI file lists them only as expansions.
X_TWEET_ONLY_FIELDS = {"author_id", "in_reply_to_user_id", "referenced_tweets", "edit_history_tweet_ids"}
TELEGRAM_SCALARS = {"String": (str,), "Integer": (int,), "Float": (int, float), "Boolean": (bool,)}
UPLOAD = object()
_checked_shapes = set()


def load(name):
    """The file's content, parsed if it is JSON or YAML. Skips the test when there is no folder."""
    if not FOLDER.is_dir():
        pytest.skip(f"set CONTENTBOT_SPECS to a folder that holds {name}")
    return _read(FOLDER / name)


def check_request(request):
    """Assert that a request from the sandbox's log is one that the specification allows."""
    if request.service == "x" and not request.path.startswith(("/oauth/", "/pictures/")):
        _check_x(request, load("x-openapi.json"))
    elif request.service == "telegram" and not request.path.startswith("/file/"):
        _check_telegram(request, load("telegram-bot-api.json"))


def check_new_shapes(requests):
    """Check each request that differs, in more than its ids and words, from all that were checked before."""
    for request in requests:
        query = {name: value for name, value in request.query.items() if name not in ("start_time", "usernames")}
        shape = re.sub(r"\d{4,}", "0", f"{request.line} {query}"), _shape(request.json), *request.form, *request.files
        if shape not in _checked_shapes:
            check_request(request)
            _checked_shapes.add(shape)


def _shape(value):
    if isinstance(value, dict):
        return frozenset((name, _shape(item)) for name, item in value.items())
    return frozenset(map(_shape, value)) if isinstance(value, list) else type(value)


@cache
def _read(path):
    parse = {".json": json.loads, ".yml": yaml.safe_load, ".yaml": yaml.safe_load}.get(path.suffix, str)
    return parse(path.read_text(encoding="utf-8"))


def _check_x(request, spec):
    operation, path_values = _x_operation(request, spec)
    parameters = {(p["in"], p["name"]): p for p in (_resolve(p, spec) for p in operation.get("parameters", []))}
    given = {("path", name): value for name, value in path_values.items()}
    for name, value in request.query.items():
        if name == "tweet.fields":
            value = ",".join(field for field in value.split(",") if field not in X_TWEET_ONLY_FIELDS) or "id"
        if name == "tweet.fields" or (name == "expansions" and "post.fields" not in request.query):
            value = ",".join(X_SPELLINGS.get(item, item) for item in value.split(","))
        given["query", X_SPELLINGS.get(name, name)] = value
    for key, value in given.items():
        assert key in parameters, f"{request.line}: unknown parameter {key[1]}"
        schema = _resolve(parameters[key]["schema"], spec)
        _validate(_from_text(value, schema), schema, spec, f"{request.line} {key[1]}")
    missing = [key[1] for key, parameter in parameters.items() if parameter.get("required") and key not in given]
    assert not missing, f"{request.line}: missing {missing}"
    _check_x_body(request, _resolve(operation.get("requestBody", {}), spec), spec)


def _x_operation(request, spec):
    # A literal path such as /2/users/me wins over /2/users/{id}.
    for template in sorted(spec["paths"], key=lambda template: template.count("{")):
        operation = spec["paths"][template].get(request.method.lower())
        if operation and (match := re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template), request.path)):
            return operation, match.groupdict()
    raise AssertionError(f"{request.line} is not in X's specification")


def _check_x_body(request, described, spec):
    if request.json is None and not request.form and not request.files:
        assert not described.get("required"), f"{request.line}: a body is required"
        return
    content = described.get("content", {})
    assert request.content_type in content, f"{request.line} takes no {request.content_type} body"
    schema = _resolve(content[request.content_type]["schema"], spec)
    body = request.json
    if body is None:
        properties = schema.get("properties", {})
        body = {name: _from_text(text, _resolve(properties.get(name, {}), spec)) for name, text in request.form.items()}
        body |= dict.fromkeys(request.files, "bytes")
    _validate(body, schema, spec, f"{request.line} body")


def _resolve(node, spec):
    while "$ref" in node:
        _, *steps = node["$ref"].split("/")
        node = spec
        for step in steps:
            node = node[step]
    return node


def _from_text(text, schema):
    if schema.get("format") == "date-time":
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", text), f"{text} is not RFC 3339"
    if schema.get("type") == "array":
        return text.split(",")
    if schema.get("type") == "integer" and re.fullmatch(r"-?\d+", text):
        return int(text)
    return text


def _validate(value, schema, spec, where):
    validator = jsonschema.Draft4Validator({**schema, "components": spec["components"]})
    problems = [f"{error.json_path}: {error.message}" for error in validator.iter_errors(value)]
    assert not problems, f"{where}: {problems}"


def _check_telegram(request, spec):
    name = request.path.removeprefix("/")
    assert name in spec["methods"], f"{name} is not a Bot API method"
    fields = spec["methods"][name].get("fields", [])
    takes_text = {field["name"] for field in fields if "String" in field["types"]}
    values = {
        field: text if field in takes_text else _json_or_text(text)
        for field, text in (request.query | request.form).items()
    }
    values |= request.json or {}
    # An upload is either a parameter itself or named by an attach:// in one.
    attached = set(re.findall(r"attach://([^\"\\]+)", json.dumps(values)))
    values |= dict.fromkeys(request.files.keys() - attached, UPLOAD)
    problems = _field_problems(values, fields, spec, name)
    assert not problems, "; ".join(problems)


def _json_or_text(text):
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def _field_problems(values, fields, spec, where):
    known = {field["name"]: field for field in fields}
    problems = [f"{where}.{name} is missing" for name, f in known.items() if f["required"] and name not in values]
    for name, value in values.items():
        if name in known:
            problems += _best_fit(value, known[name]["types"], spec, f"{where}.{name}")
        else:
            problems.append(f"{where}.{name} is not in the specification")
    return problems


def _best_fit(value, type_names, spec, where):
    return min((_type_problems(value, name, type_names, spec, where) for name in type_names), key=len)


def _type_problems(value, name, alternatives, spec, where):
    wrong = [f"{where} should be {' or '.join(alternatives)}, not {value!r}"]
    if name.startswith("Array of "):
        if not isinstance(value, list):
            return wrong
        # The items of an album may each be of any of the listed types.
        item_types = [option.removeprefix("Array of ") for option in alternatives if option.startswith("Array of ")]
        return [p for index, item in enumerate(value) for p in _best_fit(item, item_types, spec, f"{where}[{index}]")]
    if name in TELEGRAM_SCALARS:
        return [] if type(value) in TELEGRAM_SCALARS[name] else wrong
    if name == "InputFile":
        return [] if value is UPLOAD else wrong
    if subtypes := spec["types"][name].get("subtypes"):
        return _best_fit(value, subtypes, spec, where)
    return (
        _field_problems(value, spec["types"][name].get("fields", []), spec, where) if isinstance(value, dict) else wrong
    )
