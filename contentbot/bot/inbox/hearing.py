"""What is kept of a group's updates: commands, replies to the bot, buttons, and news of who is there.

A bot that is an admin is sent all the talk in its group. The rest of it is dropped here, before anything is stored.
"""

from typing import Any

from django.conf import settings

from contentbot.bot import routes
from contentbot.bot.client import username
from contentbot.bot.inbox.incoming import OPENING, Incoming
from tenants.keys.keytext import looks_like_key
from tenants.runtime import throttles
from tenants.teams.founding import CODE, follow_upgrade, team_at

_ALBUM_SECONDS = 60
_WHO_AND_WHERE = ("message_id", "date", "chat", "from", "message_thread_id", "is_topic_message")
# Other people's words, which come along with a reply.
_QUOTED = ("reply_to_message", "quote", "external_reply")


def heard(update: dict[str, Any], incoming: Incoming) -> tuple[int, dict[str, Any]] | None:
    """Return the chat id to file this under, which is its team's if it has one, and as much as may be stored."""
    event = update[incoming.kind]
    if incoming.kind in ("message", "edited_message"):
        if not (event := _heard_of(event, incoming)):
            return None
    elif incoming.gone_id and not team_at(incoming.chat_id):
        return None
    team = team_at(incoming.chat_id)
    return team.chat_id if team else incoming.chat_id, {incoming.kind: event}


def bot_id() -> int:
    return int(settings.TELEGRAM_BOT_TOKEN.partition(":")[0] or 0)


def _heard_of(message: dict[str, Any], incoming: Incoming) -> dict[str, Any] | None:
    # At once, so that whatever is said in the new group is filed with the team.
    if type(new_id := message.get("migrate_to_chat_id")) is int:
        follow_upgrade(incoming.chat_id, new_id)
    elif type(old_id := message.get("migrate_from_chat_id")) is int:
        follow_upgrade(old_id, incoming.chat_id)
    elif incoming.gone_id:
        return message
    elif looks_like_key(CODE.sub("", incoming.written_out)) and team_at(incoming.chat_id):
        return {name: message[name] for name in _WHO_AND_WHERE if name in message} | {"held_a_key": True}
    elif not message.get("is_automatic_forward") and _is_for_the_bot(message, incoming):
        kept = {name: value for name, value in message.items() if name not in _QUOTED}
        return kept | ({"reply_to_message": {"message_id": incoming.replies_to}} if incoming.replies_to else {})
    return None


def _is_for_the_bot(message: dict[str, Any], incoming: Incoming) -> bool:
    if incoming.addressee and incoming.addressee.lower() != username().lower():
        return False
    opening = OPENING.match(incoming.text)
    is_command = incoming.is_new_post or incoming.addressee or (opening and opening["name"].lower() in routes.commands)
    is_reply = incoming.replies_to and message["reply_to_message"].get("from", {}).get("id") == bot_id()
    # Only one picture of an album has the caption with the command.
    album = f"album:{incoming.chat_id}:{incoming.album[:64]}"
    if not (is_command or is_reply):
        return bool(incoming.album and throttles.counted(album))
    if incoming.album and team_at(incoming.chat_id):
        throttles.count(album, seconds=_ALBUM_SECONDS)
    return True
