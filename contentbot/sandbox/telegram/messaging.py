"""The methods that send, edit and delete messages."""

import time

from ..pictures import dimensions, image_type
from ..service import random_token
from ..wire import Json
from .call import Call, as_integer
from .chat import Chat, mime_type
from .errors import bad_request, error
from .formatting import Formatted
from .models import BOT, File, Message

MB = 1024 * 1024
MAX_PHOTO = 10 * MB
MAX_UPLOAD = 50 * MB
DELETABLE_FOR = 48 * 3600
NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are exactly the same "
    "as a current content and reply markup of the message"
)


def send_message(call: Call) -> Json:
    return _send(call, call.chat(), [(call.text(), None)], call.markup())[0]


def send_file(kind: str, call: Call) -> Json:
    chat = call.chat()
    reference = f"attach://{kind}" if kind in call.uploads else call.values.get(kind)
    return _send(call, chat, [(call.caption(), _file(call, kind, reference))], call.markup())[0]


def send_media_group(call: Call) -> list[Json]:
    chat, items = call.chat(), call.structure("media", list) or []
    if not 2 <= len(items) <= 10:
        raise bad_request("wrong number of media specified: an album takes 2-10 items")
    kinds = {item.get("type") if isinstance(item, dict) else None for item in items}
    if not (kinds <= {"photo", "video"} or kinds == {"document"}):
        raise bad_request("can't parse InputMedia: these types can't be used together in sendMediaGroup")
    return _send(call, chat, [(call.caption(item), _file(call, item["type"], item.get("media"))) for item in items])


def edit_text(call: Call) -> Json:
    message = _editable(call)
    if message.media:
        raise bad_request("there is no text in the message to edit")
    return _edit(call, message, call.text())


def edit_caption(call: Call) -> Json:
    message = _editable(call)
    if not message.media:
        raise bad_request("there is no caption in the message to edit")
    return _edit(call, message, call.caption())


def edit_markup(call: Call) -> Json:
    message = _editable(call)
    return _edit(call, message, message.content)


def delete_message(call: Call) -> bool:
    chat = call.chat()
    if not (message := chat.by_id.get(call.integer("message_id"))):
        raise bad_request("message to delete not found")
    if time.time() - message.at > DELETABLE_FOR or not chat.may_delete(message):
        raise bad_request("message can't be deleted")
    del chat.by_id[message.id]
    return True


def _send(call: Call, chat: Chat, items: list[tuple[Formatted, File | None]], markup: Json | None = None) -> list[Json]:
    reply_to = _replied_to(call, chat)
    topic_id = as_integer(call.values.get("message_thread_id"))
    chat.check_sending(topic_id)
    call.world.pace(chat, len(items))
    album = random_token(16) if len(items) > 1 else None
    sent = []
    for content, file in items:
        message = chat.add_message(BOT, content, file)
        message.markup, message.album, message.reply_to = markup, album, reply_to
        message.silent, message.topic_id = call.flag("disable_notification"), topic_id
        sent.append(message.as_json())
    return sent


def _replied_to(call: Call, chat: Chat) -> Message | None:
    if not (reply := call.structure("reply_parameters", dict)):
        return None
    message = chat.by_id.get(as_integer(reply.get("message_id")) or 0)
    if message is None and not reply.get("allow_sending_without_reply"):
        raise bad_request("message to be replied not found")
    return message


def _file(call: Call, kind: str, reference: object) -> File:
    if not isinstance(reference, str) or not reference:
        raise bad_request(f"there is no {kind} in the request")
    if reference.startswith(("http://", "https://")):  # the sandbox fetches nothing
        raise bad_request("failed to get HTTP URL content")
    if known := call.world.files.get(reference):
        if known.kind != kind:
            raise bad_request(f"can't use file of type {known.kind.title()} as {kind.title()}")
        return known
    upload = call.uploads.get(reference.removeprefix("attach://")) if reference.startswith("attach://") else None
    if upload is None:
        raise bad_request("wrong file identifier/HTTP URL specified")
    if not upload.data:
        raise bad_request("file must be non-empty")
    if len(upload.data) > MAX_UPLOAD:
        raise error(413, "Request Entity Too Large")
    if kind == "photo":
        _check_photo(upload.data)
    if kind == "video" and b"vide" in upload.data and b"soun" not in upload.data:  # an MP4's tracks name their types
        kind = "animation"
    return File(kind, upload.data, upload.name, mime_type(upload.name))


def _check_photo(data: bytes) -> None:
    if len(data) > MAX_PHOTO:
        raise bad_request(f"file of size {len(data)} bytes is too big for a photo")
    if not image_type(data):
        raise bad_request("IMAGE_PROCESS_FAILED")
    size = dimensions(data)
    if sum(size) > 10_000 or max(size) > 20 * min(size):
        raise bad_request("PHOTO_INVALID_DIMENSIONS")


def _editable(call: Call) -> Message:
    if not (message := call.chat(for_editing=True).by_id.get(call.integer("message_id"))):
        raise bad_request("message to edit not found")
    if not message.from_bot or (message.markup and not message.buttons):
        raise bad_request("message can't be edited")
    return message


def _edit(call: Call, message: Message, content: Formatted) -> Json:
    markup = call.markup(inline_only=True)  # leaving it out removes the buttons
    if (content.text, content.entities, markup) == (message.text, message.content.entities, message.markup):
        raise bad_request(NOT_MODIFIED)
    call.world.pace_edit(call.chat(for_editing=True))
    message.change(content, markup)
    return message.as_json()
