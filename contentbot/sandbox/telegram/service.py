"""The door to Telegram: the token in the path, then a method or a file."""

import re
import time
from urllib.parse import unquote

from ..wire import Request, Response, json_response
from .call import Call, as_integer, parameters_of
from .errors import error, retry_after
from .methods import METHODS
from .world import World

_TARGET = re.compile(r"(?P<download>/file)?/bot(?P<token>[^/?]*)/(?P<name>[^?]*)")


class Telegram(World):
    def identify(self, request: Request) -> None:
        if target := _TARGET.match(request.target):
            request.path = f"{target['download'] or ''}/{target['name']}"
        values = parameters_of(request)
        press = self.presses.get(str(values.get("callback_query_id")))
        request.caller = press.chat.id if press else as_integer(values.get("chat_id"))

    def handle(self, request: Request) -> Response:
        if not (target := _TARGET.match(request.target)):
            raise error(404, "Not Found")
        if unquote(target["token"]) != self.token:
            raise error(401, "Unauthorized")
        if target["download"]:
            return self._download(target["name"])
        if not (method := METHODS.get(target["name"])):
            raise error(404, "Not Found")
        with self.lock:
            return json_response({"ok": True, "result": method(Call(self, request))})

    def server_error(self) -> Response:
        return error(502, "Bad Gateway").response

    def too_many_requests(self, seconds: float) -> Response:
        return retry_after(seconds).response

    def _download(self, file_path: str) -> Response:
        file = self.files.get(file_path.rpartition("/")[2])
        if file is None or file.link_expires_at <= time.time():
            raise error(404, "Not Found")
        return Response(200, file.data, "application/octet-stream")
