"""Folders of sources."""

from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from twitter.models import Folder
from twitter.watchlist import folders
from twitter.watchlist.watching import sources_of


@routes.button("folder")
def open_folder(chat: Chat, folder_id: int, page: int) -> None:
    chat.show("folder", folder_id=_find(chat, folder_id).pk, page=page)


@routes.button("folder_menu")
def open_menu(chat: Chat, folder_id: int, menu: Literal["threshold", "remove"]) -> None:
    chat.show("folder", folder_id=_find(chat, folder_id).pk, menu=menu)


@routes.button("folder_threshold")
def set_threshold(chat: Chat, folder_id: int, threshold: int) -> None:
    """0 stands for the user's default."""
    folders.set_threshold(_find(chat, folder_id), threshold or None)
    chat.show("folder", folder_id=folder_id)


@routes.button("folder_pause")
def set_paused(chat: Chat, folder_id: int, is_paused: bool) -> None:
    (folders.pause if is_paused else folders.resume)(_find(chat, folder_id))
    chat.show("folder", folder_id=folder_id)


@routes.button("remove_folder")
def remove(chat: Chat, folder_id: int, keep_sources: bool) -> None:
    folder = _find(chat, folder_id)
    count = folders.sources_in(folder).count()
    folders.remove(folder, keep_sources=keep_sources)
    chat.show("folder_removed", name=folder.name, count=count, keep_sources=keep_sources)


@routes.button("rename_folder")
def ask_for_new_name(chat: Chat, folder_id: int) -> None:
    chat.expect(take_new_name, folder_id=_find(chat, folder_id).pk)
    chat.say("ask_folder_name")


@routes.answer("take_new_folder_name")
def take_new_name(chat: Chat, text: str, *, folder_id: int) -> None:
    folders.rename(_find(chat, folder_id), text)
    chat.show("folder", folder_id=folder_id)


@routes.button("file")
def move_source(chat: Chat, source_id: int, folder_id: int) -> None:
    """0 stands for no folder."""
    source = sources_of(chat.id).get(pk=source_id)
    folders.move(_find(chat, folder_id) if folder_id else None, source)
    chat.show("source", source_id=source_id)


@routes.button("new_folder")
def ask_for_name(chat: Chat, source_id: int) -> None:
    chat.expect(take_name, source_id=sources_of(chat.id).get(pk=source_id).pk)
    chat.say("ask_folder_name")


@routes.answer("take_folder_name")
def take_name(chat: Chat, text: str, *, source_id: int) -> None:
    move_source(chat, source_id, folders.folder_named(chat.id, text).pk)


def _find(chat: Chat, folder_id: int) -> Folder:
    return Folder.objects.for_chat(chat.id).get(pk=folder_id)
