"""/video."""

from contextlib import suppress
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once
from publishing.models import Video
from publishing.videos import rendering, scripts
from tenants.clients.errors import ServiceError
from tenants.context import HEYGEN_KEY, Context
from tenants.keys.credentials import saved_key_names


@routes.command("video")
def video(chat: Chat, text: str) -> None:
    has_key = HEYGEN_KEY in saved_key_names(chat.id)
    if has_key and text:
        take_script(chat, text)
        return
    if has_key:
        chat.expect(take_script)
    chat.say("videos", has_key=has_key)


@routes.button("videos")
def turn_page(chat: Chat, page: int) -> None:
    has_key = HEYGEN_KEY in saved_key_names(chat.id)
    if has_key:
        chat.expect(take_script)
    chat.show("videos", has_key=has_key, page=page)


@routes.answer("take_script")
def take_script(chat: Chat, text: str) -> None:
    chat.later(prepare_video, script=text, topic="")


@routes.button("video_topic")
def ask_for_topic(chat: Chat) -> None:
    chat.expect(take_topic)
    chat.say("ask_video_text", field="topic")


@routes.answer("take_topic")
def take_topic(chat: Chat, text: str) -> None:
    chat.later(prepare_video, script="", topic=text)


@routes.job("prepare_video")
def prepare_video(chat: Chat, context: Context, *, script: str, topic: str) -> None:
    chat.show("video", video_id=scripts.start_video(context, script=script, topic=topic).pk)


@routes.button("video")
def open_video(chat: Chat, video_id: int, menu: Literal["main", "look", "voice"], page: int) -> None:
    chat.show("video", video_id=_find(chat, video_id).pk, menu=menu, page=page)


@routes.button("video_pick")
@acts_once
def pick(chat: Chat, video_id: int, revision: int, option: scripts.Option, index: int) -> None:
    scripts.choose(chat.id, video_id, revision, option=option, index=index)
    chat.show("video", video_id=video_id)


@routes.button("video_text")
def ask_for_text(chat: Chat, video_id: int, revision: int, field: Literal["script", "caption"]) -> None:
    chat.expect(take_video_text, video_id=_find(chat, video_id).pk, revision=revision, field=field)
    chat.say("ask_video_text", field=field)


@routes.answer("take_video_text")
def take_video_text(chat: Chat, text: str, *, video_id: int, revision: int, field: str) -> None:
    if field == "script":
        scripts.set_script(chat.id, video_id, revision, text=text)
    else:
        scripts.set_caption(chat.user, video_id, revision, text=text)
    chat.show("video", video_id=video_id)


@routes.button("video_render")
@acts_once
def confirm(chat: Chat, video_id: int, revision: int) -> None:
    scripts.confirm(chat.user, video_id, revision)
    chat.show("video", video_id=video_id)
    chat.later(order_video, quietly=True, video_id=video_id)


@routes.job("order_video")
def order_video(chat: Chat, context: Context, *, video_id: int) -> None:
    # The user has been told, or the next cycle tries again.
    with suppress(ServiceError):
        rendering.advance(context, video_id)


@routes.button("video_discard")
@acts_once
def discard(chat: Chat, video_id: int, revision: int) -> None:
    scripts.discard(chat.id, video_id, revision)
    chat.show("video", video_id=video_id)


@routes.button("video_reopen")
@acts_once
def reopen(chat: Chat, video_id: int, revision: int) -> None:
    chat.show("video", video_id=scripts.reopen(chat.id, video_id, revision))


@routes.button("video_check")
@acts_once
def check_again(chat: Chat, video_id: int, revision: int) -> None:
    scripts.check_again(chat.id, video_id, revision)
    chat.show("video", video_id=video_id)
    chat.later(order_video, quietly=True, video_id=video_id)


@routes.button("video_undo")
@acts_once
def undo_words(chat: Chat, video_id: int, revision: int) -> None:
    scripts.undo_words(chat.id, video_id, revision)
    chat.show("video", video_id=video_id)


def _find(chat: Chat, video_id: int) -> Video:
    return Video.objects.for_chat(chat.id).get(pk=video_id)
