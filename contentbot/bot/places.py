"""Where a tenant's messages go, and what they are called there.

Each Telegram chat numbers its own messages, and a team uses several: its group, the supergroup that this may
become, and its members' private chats. So a stored message id has its place's offset added, and an id from one
place can never edit or delete a message in another.
"""

from typing import NamedTuple

from tenants.models import Member, Tenant

_ROOM = 5_000_000_000


class Place(NamedTuple):
    chat_id: int
    offset: int = 0

    def stored(self, message_id: int | None) -> int | None:
        return message_id and message_id + self.offset

    def message_id(self, stored: int | None) -> int | None:
        """Telegram's id for a message, or None if it is not here."""
        return stored - self.offset if stored and 0 < stored - self.offset < _ROOM else None


def chat_of(tenant: Tenant, chat_id: int | None = None) -> Place:
    """The tenant's own chat or group: the present one, unless `chat_id` names what it was before an upgrade."""
    chat_id = chat_id or tenant.group_id or tenant.chat_id
    return Place(chat_id, 0 if chat_id == tenant.chat_id else _ROOM)


def private_chat_of(member: Member) -> Place:
    return Place(member.user_id or 0, 2 * _ROOM)
