"""A Telegram-like page, so that a newcomer can try the bot with no accounts."""

import re
from importlib.resources import files

from ..bluesky import Bluesky
from ..mastodon import Mastodon
from ..pictures import image_type
from ..telegram import Chat, File, Group, Message, Seat, Telegram
from ..wire import Json, Request, Response, Upload, json_response
from ..x import X
from .timelines import Timelines, attachment

ASSETS = {"chat.html": "text/html", "chat.css": "text/css", "chat.js": "text/javascript"}
HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
}
_CHAT_PATH = re.compile(r"/chat/(-?[0-9]{1,19})(?:/as/([0-9]{1,19}))?(?:/(\w+))?")


class ChatPage:
    def __init__(
        self, telegram: Telegram, x: X, bluesky: Bluesky | None = None, mastodon: Mastodon | None = None
    ) -> None:
        self.url = ""
        self._telegram = telegram
        self._timelines = Timelines(x, bluesky or Bluesky(), mastodon or Mastodon())

    def handle(self, request: Request) -> Response:
        response = self._route(request) if self._is_our_own(request) else Response(403)
        response.headers |= HEADERS
        return response

    def _is_our_own(self, request: Request) -> bool:
        """Other sites open in the same browser must not read the chat or type into it."""
        return f"http://{request.headers.get('host')}" == self.url == request.headers.get("origin", self.url)

    def _route(self, request: Request) -> Response:
        path = _CHAT_PATH.fullmatch(request.path)
        if not (path and (chat := self._chat(int(path[1]), int(path[2] or 0)))):
            return self._static(request.path)
        match request.method, path[3]:
            case "GET", None:
                return self._static("/chat.html")
            case "GET", "state":
                return json_response(self._state(chat))
            case "POST", "send" if "file" in request.uploads or request.form.get("text", "").strip():
                # Forms send line breaks as CRLF, which Telegram never delivers.
                text = request.form.get("text", "").strip().replace("\r\n", "\n")
                edited, replied_to = (_named(chat, request.form.get(name, "")) for name in ("edit", "reply"))
                if edited and edited.sender == chat.user:
                    chat.edit(edited.id, text)
                else:
                    _send(chat, text, request.uploads.get("file"), replied_to)
                return json_response({})
            case "POST", "press" if request.form.get("message", "").isdecimal():
                chat.press_data(request.form.get("data", ""), int(request.form["message"]))
                return json_response({})
        return Response(400)

    def _chat(self, chat_id: int, user_id: int) -> Chat | None:
        chat = self._telegram.chats.get(chat_id)
        if isinstance(chat, Group):
            return chat.seats.get(user_id)
        # A member's private chat begins when they open it.
        if chat is None and (seat := self._telegram.seat_of(chat_id)):
            return self._telegram.chat(chat_id, seat.user["first_name"])
        return chat

    def _static(self, path: str) -> Response:
        match path.split("/")[1:]:
            case [name] if name in ASSETS:
                return Response(200, (files(__package__) / name).read_bytes(), f"{ASSETS[name]}; charset=utf-8")
            case ["files", file_id] if file := self._telegram.files.get(file_id):
                return _media(file.data, file.kind)
            case ["media", name] if data := self._timelines.file(name):
                return _media(data, "media")
        return Response(404)

    def _state(self, chat: Chat) -> Json:
        with self._telegram.lock:
            state = {
                "messages": [_message(message, chat) for message in chat.transcript if not message.service],
                "toasts": [toast.text for toast in chat.toasts],
                "commands": self._telegram.group_commands if isinstance(chat, Seat) else self._telegram.commands,
                "group": _group(chat) if isinstance(chat, Seat) else None,
            }
        return state | {"posts": self._timelines.posts()}


def _named(chat: Chat, message_id: str) -> Message | None:
    return next((message for message in chat.transcript if str(message.id) == message_id), None)


def _send(chat: Chat, text: str, upload: Upload | None, reply_to: Message | None) -> None:
    """Picks the kind of message as a Telegram app would."""
    if upload is None:
        chat.say(text, reply_to=reply_to)
    elif image_type(upload.data) == "image/gif":
        chat.send_animation(upload.data, text)
    elif image_type(upload.data):
        chat.send_photo(upload.data, text, reply_to=reply_to)
    elif upload.name.lower().endswith((".mp4", ".mov")):
        chat.send_video(upload.data, text)
    else:
        chat.send_document(upload.data, upload.name, text, reply_to=reply_to)


def _media(data: bytes, kind: str) -> Response:
    return Response(200, data, image_type(data) or ("application/octet-stream" if kind == "document" else "video/mp4"))


def _file(file: File) -> Json:
    return attachment(f"/files/{file.id}", file.data, file.kind, file.name or file.kind)


def _group(seat: Seat) -> Json:
    """Its title, and the other chats that this page can be turned to."""
    others = [each.user for each in seat.group.seats.values() if each is not seat]
    links = [[f"Be {user['first_name']}", f"/chat/{seat.id}/as/{user['id']}"] for user in others]
    title = f"{seat.profile['title']}, as {seat.user['first_name']}"
    return {"title": title, "links": [*links, ["Private chat", f"/chat/{seat.user['id']}"]]}


def _message(message: Message, chat: Chat) -> Json:
    is_own = message.sender == chat.user
    return {
        "id": message.id,
        "isOwn": is_own,
        "colleague": "" if is_own or message.from_bot else message.sender["first_name"],
        "text": message.text,
        "entities": message.content.entities,
        "media": [_file(message.media)] if message.media else [],
        "rows": [[vars(button) for button in row] for row in message.rows],
        "at": message.at,
    }
