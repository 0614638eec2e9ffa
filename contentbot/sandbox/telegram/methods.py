"""The table of Bot API methods, and those that are not about messages."""

import re
import time
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from ..wire import Json
from . import messaging
from .call import Call
from .errors import bad_request
from .group import Group
from .models import BOT, Toast

MAX_DOWNLOAD = 20 * 1024 * 1024
MAX_TOAST = 200
LINK_LIFETIME = 3600
_ACTION = re.compile(
    r"typing|upload_(photo|document)|(record|upload)_(video|voice|video_note)|choose_sticker|find_location"
)


def get_updates(call: Call) -> list[Json]:
    _set_allowed_updates(call)
    limit = min(100, max(1, call.integer("limit", 100)))
    return call.world.updates.fetch(call.integer("offset"), limit, call.integer("timeout"))


def set_webhook(call: Call) -> bool:
    """Recorded, and it blocks polling, but nothing is ever delivered to it."""
    if not (url := call.values.get("url")):
        return delete_webhook(call)
    address = urlsplit(url)
    if address.scheme != "https":
        raise bad_request("bad webhook: An HTTPS URL must be provided for webhook")
    if address.port not in (None, 80, 88, 443, 8443):
        raise bad_request("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", call.values.get("secret_token", "-")):
        raise bad_request("secret token contains unallowed characters")
    delete_webhook(call)
    _set_allowed_updates(call)
    call.world.updates.webhook = call.values
    call.world.updates.end_long_poll("terminated by setWebhook request")
    return True


def delete_webhook(call: Call) -> bool:
    call.world.updates.webhook = None
    if call.flag("drop_pending_updates"):
        call.world.updates.drop_pending()
    return True


def get_webhook_info(call: Call) -> Json:
    updates = call.world.updates
    url = updates.webhook["url"] if updates.webhook else ""
    return {"url": url, "has_custom_certificate": False, "pending_update_count": len(updates.pending)}


def answer_callback_query(call: Call) -> bool:
    press_id, text = str(call.values.get("callback_query_id")), str(call.values.get("text", ""))
    press = call.world.presses.get(press_id)
    if press is None or time.time() - press.at > call.world.answer_deadline:
        raise bad_request("query is too old and response timeout expired or query ID is invalid")
    if len(text) > MAX_TOAST:
        raise bad_request("MESSAGE_TOO_LONG")
    del call.world.presses[press_id]
    press.chat.toasts.append(Toast(text, call.flag("show_alert"), time.monotonic() - press.monotonic))
    return True


def send_chat_action(call: Call) -> bool:
    chat, action = call.chat(), str(call.values.get("action"))
    if not _ACTION.fullmatch(action):
        raise bad_request("wrong parameter action in request")
    chat.actions.append(action)
    return True


def get_chat_member(call: Call) -> Json:
    if not isinstance(chat := call.chat(), Group):
        raise bad_request("member not found")
    return chat.member(call.integer("user_id"))


def get_chat(call: Call) -> Json:
    """Anyone may look a public chat up by its name."""
    name = str(call.values.get("chat_id", "")).lower()
    named = (chat for chat in call.world.chats.values() if f"@{chat.profile.get('username', '')}".lower() == name)
    return (next(named, None) or call.chat()).profile | {"accent_color_id": 0, "max_reaction_count": 11}


def get_file(call: Call) -> Json:
    if not (file := call.world.files.get(str(call.values.get("file_id")))):
        raise bad_request("invalid file_id")
    if file.size > MAX_DOWNLOAD:
        raise bad_request("file is too big")
    file.link_expires_at = time.time() + LINK_LIFETIME
    return file.identity() | {"file_path": f"{file.kind}s/{file.id}"}


def set_my_commands(call: Call) -> bool:
    commands = call.structure("commands", list) or []
    if len(commands) > 100:
        raise bad_request("BOT_COMMANDS_TOO_MUCH")
    for command in commands:
        if not (isinstance(command, dict) and re.fullmatch(r"/?[a-z0-9_]{1,32}", str(command.get("command", "")))):
            raise bad_request("BOT_COMMAND_INVALID")
        if not 1 <= len(command.get("description", "")) <= 256:
            raise bad_request("BOT_COMMAND_DESCRIPTION_INVALID")
    if (call.structure("scope", dict) or {}).get("type") == "all_group_chats":
        call.world.group_commands = commands
    else:
        call.world.commands = commands
    return True


def _set_allowed_updates(call: Call) -> None:
    if (allowed := call.structure("allowed_updates", list)) is not None:
        call.world.updates.allowed = allowed


METHODS: dict[str, Callable[[Call], object]] = {
    "getMe": lambda call: BOT,
    "getUpdates": get_updates,
    "setWebhook": set_webhook,
    "deleteWebhook": delete_webhook,
    "getWebhookInfo": get_webhook_info,
    "sendMessage": messaging.send_message,
    "sendPhoto": partial(messaging.send_file, "photo"),
    "sendVideo": partial(messaging.send_file, "video"),
    "sendAnimation": partial(messaging.send_file, "animation"),
    "sendDocument": partial(messaging.send_file, "document"),
    "sendMediaGroup": messaging.send_media_group,
    "editMessageText": messaging.edit_text,
    "editMessageCaption": messaging.edit_caption,
    "editMessageReplyMarkup": messaging.edit_markup,
    "deleteMessage": messaging.delete_message,
    "answerCallbackQuery": answer_callback_query,
    "sendChatAction": send_chat_action,
    "getChat": get_chat,
    "getChatMember": get_chat_member,
    "getFile": get_file,
    "setMyCommands": set_my_commands,
    "getMyCommands": lambda call: call.world.commands,
}
