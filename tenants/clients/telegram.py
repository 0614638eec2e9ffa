import json
import re
from datetime import UTC, datetime, timedelta
from typing import IO, Any

from tenants.clients import http
from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater, quote_safely

MAX_DOWNLOAD_BYTES = 20 * 2**20
MAX_UPLOAD_BYTES = 50 * 2**20
UPLOAD_TIMEOUT_FACTOR = 6
BAD_TOKEN = "TELEGRAM_BOT_TOKEN is missing or wrong. Get the token from @BotFather in Telegram."

Files = dict[str, tuple[str, IO[bytes]]]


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
        if body.get("ok"):
            return body["result"]
        if "message is not modified" in body.get("description", ""):
            return True
        raise self._failure(response.status_code, body)

    def download(self, file_id: str, into: IO[bytes]) -> None:
        url = f"{self._base_url}/file/bot{self._token}/{self.call('getFile', file_id=file_id)['file_path']}"
        http.download("Telegram", url, into, max_bytes=MAX_DOWNLOAD_BYTES, timeout=lambda: self._timeout)

    def _failure(self, status: int, body: dict[str, Any]) -> ServiceError:
        said = quote_safely(body.get("description", f"error {status}"), self._token)
        if status == 429:
            retry_at = datetime.now(UTC) + timedelta(seconds=body.get("parameters", {}).get("retry_after", 5))
            return TryLater("Telegram's rate limit was reached.", Reason.RATE_LIMIT, retry_at)
        if status in (401, 404):
            return NeedsUser(BAD_TOKEN, Reason.BOT_TOKEN)
        if status == 403 or "chat not found" in said.lower():
            return NeedsUser("This user has blocked the bot, or has not started it.", Reason.BOT_BLOCKED)
        if status in (400, 413):
            return Refused(f"Telegram refused: {said}")
        return TryLater(f"Telegram said: {said}")
