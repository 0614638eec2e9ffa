"""Requests and responses, as the stand-ins see them."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

Json = dict[str, Any]


class Headers(dict[str, str]):
    """Stored in lower case, looked up in any case."""

    def __getitem__(self, name: str) -> str:
        return super().__getitem__(name.lower())

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name.lower(), default)


class Upload(NamedTuple):
    name: str
    data: bytes


@dataclass(eq=False, slots=True)
class Request:
    service: str
    method: str
    path: str
    query: dict[str, str]
    headers: Headers = field(repr=False)
    target: str = field(repr=False)  # the path and query exactly as sent
    at: float
    json: Any = None
    form: dict[str, str] = field(default_factory=dict)
    files: dict[str, int] = field(default_factory=dict)
    uploads: dict[str, Upload] = field(default_factory=dict, repr=False)  # emptied once answered
    repeats_a_parameter: bool = field(default=False, repr=False)
    caller: int | str | None = None
    fault: str | tuple[int, Any] | None = None
    applied: bool = False  # it reached the service, whether or not the caller heard back
    status: int | None = None  # None until answered, and for good if the connection was closed instead

    @classmethod
    def parse(cls, service: str, method: str, target: str, headers: Headers, body: bytes) -> "Request":
        path, _, query = target.partition("?")
        pairs = parse_qsl(query, keep_blank_values=True)
        request = cls(service, method, path, dict(pairs), headers, target, time.time())
        request.repeats_a_parameter = len(pairs) != len(request.query)
        if body:
            request._read_body(body)
        return request

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def line(self) -> str:
        return f"{self.method} {self.path}"

    def _read_body(self, body: bytes) -> None:
        match self.content_type:
            case "application/json":
                with suppress(ValueError):  # each service has its own way to refuse a missing body
                    self.json = json.loads(body)
            case "application/x-www-form-urlencoded":
                self.form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
            case "multipart/form-data":
                self._read_multipart(body)
            case _:
                self.uploads[""] = Upload("", body)

    def _read_multipart(self, body: bytes) -> None:
        boundary = re.search(r'boundary="?([^";]+)', self.headers["content-type"])
        if not boundary:
            return
        for part in (b"\r\n" + body).split(b"\r\n--" + boundary[1].encode())[1:-1]:
            raw_head, _, data = part.partition(b"\r\n\r\n")
            head = raw_head.decode(errors="replace")
            name = re.search(r'; ?name="([^"]*)"', head)
            filename = re.search(r'; ?filename="([^"]*)"', head)
            if name and filename:
                self.uploads[name[1]] = Upload(filename[1], data)
                self.files[name[1]] = len(data)
            elif name:
                self.form[name[1]] = data.decode(errors="replace")


@dataclass(slots=True)
class Response:
    status: int
    body: bytes = b""
    content_type: str = "application/json; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)
    header_seconds: float = 0.0  # how long the headers take to trickle out
    body_seconds: float = 0.0

    @property
    def is_json(self) -> bool:
        return "json" in self.content_type


def json_response(payload: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(status, json.dumps(payload, separators=(",", ":")).encode(), headers=headers or {})


class Refusal(Exception):
    """Raised anywhere inside a stand-in to answer with that service's own error."""

    def __init__(self, status: int, payload: Any = None, headers: dict[str, str] | None = None) -> None:
        super().__init__(status, payload)
        self.response = Response(status) if payload is None else json_response(payload, status, headers)
