import json
import re
from datetime import UTC, datetime, timedelta
from typing import IO, Any

from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely
from tenants.clients.web import http

MAX_DOWNLOAD_BYTES = 20 * 2**20
MAX_UPLOAD_BYTES = 50 * 2**20
UPLOAD_TIMEOUT_FACTOR = 6
BAD_TOKEN = "TELEGRAM_BOT_TOKEN is missing or wrong. Get the token from @BotFather in Telegram."
# The field of each result that callers rely on, and its type.
_KEY_FIELDS: dict[str, tuple[str, type]] = {
    "getChat": ("id", int),
    "getChatMember": ("status", str),
    "getFile": ("file_path", str),
    "getMe": ("username", str),
    "getUpdates": ("update_id", int),
    "getWebhookInfo": ("url", str),
    **dict.fromkeys(
        ("sendAnimation", "sendDocument", "sendMediaGroup", "sendMessage", "sendPhoto", "sendVideo"),
        ("message_id", int),
    ),
}

Files = dict[str, tuple[str, IO[bytes]]]


class Upgraded(TryLater):
    """The group has become a supergroup, which has another id."""

    def __init__(self, new_id: int) -> None:
        super().__init__("That group has been upgraded.")
        self.new_id = new_id


class TelegramClient:
    def __init__(self, token: str, *, base_url: str, timeout: float) -> None:
        if not re.fullmatch(r"[\w:-]+", token, re.ASCII):
            raise NeedsUser(BAD_TOKEN, Reason.BOT_TOKEN)
        self._token = token
        self._base_url = base_url
        self._timeout = timeout

    def call(self, method: str, *, files: Files | None = None, **fields: Any) -> Any:
        """Any Bot API method, by its own name and fields. Fields that are None are left out."""
        fields = {name: value for name, value in fields.items() if value is not None}
        timeout = self._timeout + fields.get("timeout", 0)
        content: dict[str, Any] = {"json": fields}
        if files:
            form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
            content = {"data": form, "files": files}
            timeout *= UPLOAD_TIMEOUT_FACTOR
        writes = method.startswith("send")
        url = f"{self._base_url}/bot{self._token}/{method}"
        response = http.send("Telegram", "POST", url, timeout=timeout, writes=writes, **content)
        body = http.json_body("Telegram", response, writes=writes)
        if body.get("ok") is True and _is_sound(method, body.get("result")):
            return body["result"]
        if response.is_success and body.get("ok") is not False:
            raise http.unanswered("Telegram sent an answer that could not be read.", writes=writes)
        if "message is not modified" in str(body.get("description")):
            return True
        raise self._failure(response.status_code, body)

    def download(self, file_id: str, into: IO[bytes]) -> None:
        url = f"{self._base_url}/file/bot{self._token}/{self.call('getFile', file_id=file_id)['file_path']}"
        response = http.send("Telegram", "GET", url, timeout=self._timeout, is_transfer=True)
        if not response.is_success:
            raise TryLater(f"Telegram did not hand over the file (error {response.status_code}).")
        into.write(response.content)
        into.flush()

    def _failure(self, status: int, body: dict[str, Any]) -> ServiceError:
        said = quote_safely(str(body.get("description") or f"error {status}"), self._token)
        if status == 429:
            retry_at = datetime.now(UTC) + timedelta(seconds=_seconds_to_wait(body))
            return TryLater("Telegram's rate limit was reached.", Reason.RATE_LIMIT, retry_at)
        match body:
            case {"parameters": {"migrate_to_chat_id": int(new_id)}}:
                return Upgraded(new_id)
        if status in (401, 404):
            return NeedsUser(BAD_TOKEN, Reason.BOT_TOKEN)
        if status == 403 or "chat not found" in said.lower():
            return NeedsUser("This user has blocked the bot, or has not started it.", Reason.BOT_BLOCKED)
        if status in (400, 413):
            return Refused(f"Telegram refused: {said}")
        return TryLater(f"Telegram said: {said}")


def _is_sound(method: str, result: Any) -> bool:
    if method not in _KEY_FIELDS:
        return result is not None
    if isinstance(result, list) != (method in ("getUpdates", "sendMediaGroup")):
        return False
    name, kind = _KEY_FIELDS[method]
    objects = result if isinstance(result, list) else [result]
    return all(isinstance(each, dict) and isinstance(each.get(name), kind) for each in objects)


def _seconds_to_wait(body: dict[str, Any]) -> float:
    match body:
        case {"parameters": {"retry_after": int(seconds) | float(seconds)}}:
            return seconds
    return 5
