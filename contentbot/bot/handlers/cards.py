"""Showing a draft's card again after something was done to it."""

from contentbot.bot.chat import Chat
from publishing.states import find_draft


def refresh(chat: Chat, draft_id: int, **extra: object) -> None:
    """For a draft whose media the user has just been looking at."""
    seen = [media.pk for part in find_draft(chat.id, draft_id).parts.all() for media in part.media.all()]
    chat.show("draft", draft_id=draft_id, media_seen=seen, **extra)
