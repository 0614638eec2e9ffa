"""One Bot API call, with readers that hold its parameters to Telegram's limits."""

import json
import re
from typing import Any

from ..wire import Json, Request
from .chat import Chat
from .errors import bad_request, error
from .formatting import Formatted, is_valid_url, parse_html, trimmed
from .world import World

MAX_TEXT = 4096
MAX_CAPTION = 1024
MAX_RAW_BYTES = 32768
MAX_MARKUP_BYTES = 10_000
MAX_BUTTONS = 100
MAX_BUTTONS_IN_A_ROW = 8
_BUTTON_ACTIONS = {"url", "callback_data", "copy_text", "web_app", "login_url", "switch_inline_query"}
_INTEGER = re.compile(r"-?[0-9]{1,19}")


def parameters_of(request: Request) -> Json:
    body = request.json if isinstance(request.json, dict) else {}
    return {name: value for name, value in (request.query | request.form | body).items() if value is not None}


def as_integer(value: Any) -> int | None:
    return int(value) if _INTEGER.fullmatch(str(value)) else None


class Call:
    def __init__(self, world: World, request: Request) -> None:
        self.world = world
        self.uploads = request.uploads
        self.values = parameters_of(request)

    def integer(self, name: str, default: int = 0) -> int:
        value = as_integer(self.values.get(name))
        return default if value is None else value

    def flag(self, name: str) -> bool:
        return str(self.values.get(name)).lower() in ("true", "1")

    def structure(self, name: str, kind: type) -> Any:
        """A list or object, which in a form travels as JSON text."""
        value = self.values.get(name)
        try:
            value = json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise bad_request(f"can't parse {name} JSON object") from None
        if value is not None and not isinstance(value, kind):
            raise bad_request(f"can't parse {name} JSON object")
        return value

    def chat(self, *, for_editing: bool = False) -> Chat:
        if self.values.get("chat_id", "") == "":
            raise bad_request("chat_id is empty")
        if not (chat := self.world.chats.get(self.integer("chat_id"))):
            if self.world.seat_of(self.integer("chat_id")):
                raise error(403, "Forbidden: bot can't initiate conversation with a user")
            raise bad_request("chat not found")
        chat.check_open(for_editing=for_editing)
        return chat

    def text(self) -> Formatted:
        content = _formatted(self.values.get("text", ""), self.values, self.structure("entities", list))
        if not content.text:
            raise bad_request("message text is empty")
        if len(content.text) > MAX_TEXT:
            raise bad_request("message is too long")
        return content

    def caption(self, item: Json | None = None) -> Formatted:
        """The call's own caption, or that of one item of an album."""
        entities = item.get("caption_entities") if item else self.structure("caption_entities", list)
        values = item or self.values
        content = _formatted(values.get("caption", ""), values, entities)
        if len(content.text) > MAX_CAPTION:
            raise bad_request("message caption is too long")
        return content

    def markup(self, inline_only: bool = False) -> Json | None:
        markup = self.structure("reply_markup", dict)
        if not markup:
            return None
        if "inline_keyboard" not in markup:
            if inline_only:
                raise bad_request("inline keyboard expected")
            return markup
        rows = markup["inline_keyboard"]
        if not (isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
            raise bad_request('field "inline_keyboard" of the InlineKeyboardMarkup must be an Array of Arrays')
        buttons = [button for row in rows for button in row]
        for button in buttons:
            _check_button(button)
            if "web_app" in button and self.integer("chat_id") < 0:
                raise bad_request("BUTTON_TYPE_INVALID")
        if (
            len(buttons) > MAX_BUTTONS
            or any(len(row) > MAX_BUTTONS_IN_A_ROW for row in rows)
            or len(_utf8(json.dumps(markup, ensure_ascii=False, separators=(",", ":")))) > MAX_MARKUP_BYTES
        ):
            raise bad_request("reply markup is too long")
        return markup if buttons else None


def _formatted(value: Any, values: Json, entities: list[Json] | None) -> Formatted:
    source, mode = str(value), str(values.get("parse_mode", "")).lower()
    if len(_utf8(source)) > MAX_RAW_BYTES:
        raise bad_request("text is too long")
    if mode == "html":
        return parse_html(source)
    if mode:  # Markdown is not simulated
        raise bad_request("unsupported parse_mode")
    return trimmed(source, source, entities or [])


def _check_button(button: Any) -> None:
    if not (isinstance(button, dict) and isinstance(button.get("text"), str) and button["text"]):
        raise bad_request("can't parse inline keyboard button: Can't find field \"text\"")
    if not button.keys() & _BUTTON_ACTIONS:
        raise bad_request("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
    for name in ("callback_data", "url", "style"):
        if not isinstance(button.get(name, ""), str):
            raise bad_request(f'can\'t parse inline keyboard button: Field "{name}" must be of type String')
    if "callback_data" in button and not 1 <= len(_utf8(button["callback_data"])) <= 64:
        raise bad_request("BUTTON_DATA_INVALID")
    if "url" in button and not is_valid_url(button["url"]):
        raise bad_request(f"inline keyboard button URL '{button['url']}' is invalid: Wrong HTTP URL")
    copied = button.get("copy_text", {"text": "-"})
    if not (isinstance(copied, dict) and 1 <= len(copied.get("text", "")) <= 256):
        raise bad_request("BUTTON_COPY_TEXT_INVALID")
    if button.get("style", "primary") not in ("primary", "success", "danger"):
        raise bad_request("can't parse inline keyboard button: invalid button style specified")


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise bad_request("strings must be encoded in UTF-8") from None
