"""Showing a card again after something was done to it."""

from functools import wraps
from typing import Any, cast

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.screens.variants import files_to_show
from publishing.drafts.selection import Stale, find
from publishing.videos.scripts import StaleVideo
from tenants.runtime import throttles

_REMEMBER_TAP_SECONDS = 86400


def refresh(chat: Chat, draft_id: int, **extra: object) -> None:
    """For a draft whose media the user has just been looking at."""
    chat.show("draft", draft_id=draft_id, media_seen=media_on(chat, draft_id), **extra)


def media_on(chat: Chat, draft_id: int) -> list[int]:
    return [media.pk for media in files_to_show(find(chat.id, draft_id).still_to_go())]


def acts_once(handler: routes.H) -> routes.H:
    """Mark a button that outdates itself, so that a second tap is told that the first one worked."""

    @wraps(handler)
    def handle(chat: Chat, *args: Any) -> None:
        action = next(name for name, registered in routes.buttons.items() if registered is handle)
        tap = ":".join(map(str, ("tap", chat.member.user_id if chat.member else chat.id, action, *args)))
        try:
            handler(chat, *args)
        except (Stale, StaleVideo) as stale:
            if not throttles.counted(tap):
                raise
            chat.toast = "worked"
            if isinstance(stale, Stale):
                chat.show("draft", draft_id=stale.draft_id, news="already_done", awaits_outcome=True)
            else:
                chat.show("video", video_id=stale.video_id, news="already_done")
        else:
            throttles.count(tap, seconds=_REMEMBER_TAP_SECONDS)

    return cast(routes.H, handle)
