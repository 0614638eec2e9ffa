"""The admin and the HTTP routes, on waitress."""

import socket
import threading

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from waitress import create_server, wasyncore

from contentbot.serving.pulse import Pulse
from tenants.errors import InvalidInput

THREADS = 8
MAX_BODY_BYTES = 10 * 2**20
LOOK_SECONDS = 0.5


class _Handler(WSGIHandler):
    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        """Answer HEAD with no body. Waitress would send it, and the client would take it for its next answer."""
        response = super().get_response(request)
        if request.method == "HEAD" and isinstance(response, HttpResponse):
            response.setdefault("Content-Length", str(len(response.content)))
            response.content = b""
        elif request.method == "HEAD" and isinstance(response, StreamingHttpResponse):
            response.streaming_content = []
        return response


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        # create_server appends the address to the system's words.
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0].rstrip(".")
        raise InvalidInput(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        ) from None


def run(listener: socket.socket, stopping: threading.Event, pulse: Pulse) -> None:
    channels: dict[int, object] = {}
    server = create_server(
        _Handler(),
        map=channels,
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=MAX_BODY_BYTES,
        **_proxy_options(),
    )
    while not stopping.is_set() or any(channel.requests for channel in server.active_channels.values()):
        server.accepting = not stopping.is_set()
        wasyncore.loop(timeout=LOOK_SECONDS, use_poll=True, map=channels, count=1)
        pulse.beat()


def _proxy_options() -> dict[str, str]:
    """Without them waitress drops these headers, so that no client can choose its own address."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
