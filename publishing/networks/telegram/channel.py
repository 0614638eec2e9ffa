"""The calls about one channel. The one bot makes them all, so who may post there is asked of Telegram each time."""

from typing import IO, Any

from django.conf import settings

from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused
from tenants.clients.telegram import MAX_UPLOAD_BYTES, TelegramClient

__all__ = ["MAX_UPLOAD_BYTES", "NO_RIGHTS", "Channel"]

NO_RIGHTS = "I cannot post in that channel. Add me there as an administrator who may post messages."
_ABOUT_THE_BOT = ("rights", "chat_admin_required", "chat_write_forbidden", "member list is inaccessible")
_ABOUT_A_PERSON = ("user not found", "member not found", "participant_id_invalid")
_PART_OF_AN_ALBUM = "failed to send message #"


class Channel:
    """`name` is its id, or an @name."""

    def __init__(self, name: str) -> None:
        self._name = name if name.startswith("@") else int(name)
        self._client = TelegramClient(
            settings.TELEGRAM_BOT_TOKEN, base_url=settings.TELEGRAM_API_URL, timeout=settings.HTTP_TIMEOUT_SECONDS
        )

    def call(self, method: str, *, files: dict[str, tuple[str, IO[bytes]]] | None = None, **fields: Any) -> Any:
        try:
            return self._client.call(method, chat_id=self._name, files=files, **fields)
        except (NeedsUser, Refused) as error:
            said = str(error).lower()
            if _PART_OF_AN_ALBUM in said:
                raise OutcomeUnknown(f"Some of the album may be out. {error}") from None
            if error.reason == Reason.BOT_BLOCKED or any(words in said for words in _ABOUT_THE_BOT):
                raise NeedsUser(NO_RIGHTS, Reason.LOGIN) from None
            raise

    def lets_post(self, user_id: int) -> bool:
        try:
            member = self.call("getChatMember", user_id=user_id)
        except Refused as error:
            if any(words in str(error).lower() for words in _ABOUT_A_PERSON):
                return False
            raise
        return member["status"] == "creator" or (
            member["status"] == "administrator" and member.get("can_post_messages") is True
        )

    def lets_the_bot_post(self) -> bool:
        return self.lets_post(self._client.call("getMe")["id"])
