"""Moving posts up the queue, and swapping them."""

from datetime import UTC, datetime

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once
from publishing.drafts.selection import find
from publishing.schedule import week


@routes.button("arrange")
def choose_post(chat: Chat, page: int) -> None:
    chat.show("queue", page=page, is_arranging=True)


@routes.button("move")
def choose_place(chat: Chat, draft_id: int, revision: int, page: int) -> None:
    week.place_above(chat.user, find(chat.id, draft_id, revision))
    chat.show("move", draft_id=draft_id, page=page)


@routes.button("move_to")
@acts_once
def move_to(chat: Chat, draft_id: int, revision: int, timestamp: int) -> None:
    week.move(chat.user, draft_id, revision, to=datetime.fromtimestamp(timestamp, UTC))
    chat.show("queue")


@routes.button("swap")
@acts_once
def swap(chat: Chat, draft_id: int, revision: int, other_id: int, other_revision: int) -> None:
    week.swap(chat.user, (draft_id, revision), (other_id, other_revision))
    chat.show("queue")
