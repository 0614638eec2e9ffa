"""/sources."""

from typing import Any, Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from tenants.parsing.validation import within
from twitter.models import Source, SourceOverview
from twitter.polling import archives
from twitter.watchlist import watching
from twitter.watchlist.overviews import edit_overview

MAX_SEARCH = 300

TextField = Literal["tone", "language", "hashtags", "persona", "topics", "style", "recent_themes"]
Switch = Literal["threshold", "auto_approve", "use_picture", "is_mine"]
Menu = Literal["main", "threshold", "overview", "folder", "remove"]


@routes.command("accounts")
@routes.command("sources")
def list_sources(chat: Chat, text: str) -> None:
    if text:
        take_search(chat, text)
    else:
        chat.say("sources")


@routes.button("find_source")
def ask_for_search(chat: Chat) -> None:
    chat.expect(take_search)
    chat.say("ask_source_search")


@routes.answer("take_source_search")
def take_search(chat: Chat, text: str) -> None:
    # It may be a private feed's address.
    chat.show_sealed("sources_found", words=within(text, MAX_SEARCH))


@routes.button("account")
@routes.button("source")
def open_source(chat: Chat, source_id: int, menu: Menu) -> None:
    chat.show("source", source_id=_find(chat, source_id).pk, menu=menu)


@routes.button("tune")
def tune(chat: Chat, source_id: int, setting: Switch, value: int) -> None:
    watching.configure(_find(chat, source_id), setting, value)
    chat.show("source", source_id=source_id)


@routes.button("usual_threshold")
def use_default_threshold(chat: Chat, source_id: int) -> None:
    watching.set_threshold(None, _find(chat, source_id))
    chat.show("source", source_id=source_id)


@routes.button("describe")
def ask_for_text(chat: Chat, source_id: int, field: TextField) -> None:
    chat.expect(take_source_text, source_id=_find(chat, source_id).pk, field=field)
    chat.say("ask_source_text", source_id=source_id, field=field)


@routes.answer("take_source_text")
def take_source_text(chat: Chat, text: str, *, source_id: int, field: TextField) -> None:
    is_overview = field in SourceOverview.FIELDS
    (edit_overview if is_overview else watching.configure)(_find(chat, source_id), field, text)
    chat.show("source", source_id=source_id, menu="overview" if is_overview else "main")


@routes.answer("take_account_text")
def take_text_for_older_question(chat: Chat, text: str, **state: Any) -> None:
    """A question's state is sealed, so no migration could rename it."""
    take_source_text(chat, text, source_id=state["account_id"], field=state["field"])


@routes.button("undescribe")
def clear_text(chat: Chat, source_id: int, field: TextField) -> None:
    take_source_text(chat, "", source_id=source_id, field=field)


@routes.button("watching")
def set_watching(chat: Chat, source_id: int, change: Literal["pause", "resume", "remove"]) -> None:
    source = Source.objects.for_chat(chat.id).get(pk=source_id)
    {"pause": watching.pause, "resume": watching.resume, "remove": watching.remove}[change](source)
    chat.show("source", source_id=source_id)


@routes.button("mute")
def mute(chat: Chat, source_id: int) -> None:
    source = Source.objects.for_chat(chat.id).get(pk=source_id)
    chat.toast = "muted"
    chat.carry_on()
    if not source.is_paused:
        watching.pause(source)
        chat.say("muted", source_id=source_id)


@routes.button("take_archive")
def take_archive(chat: Chat, source_id: int) -> None:
    chat.carry_on()
    chat.show("archive_taken", count=archives.take(_find(chat, source_id)))


def _find(chat: Chat, source_id: int) -> Source:
    return watching.sources_of(chat.id).get(pk=source_id)
