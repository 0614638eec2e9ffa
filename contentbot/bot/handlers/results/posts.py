"""/posts, /stats, and what can be made of a post that is out."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.writing import note_where_it_went
from contentbot.bot.models import UserMessage
from contentbot.bot.outbox.messages import words
from publishing.drafts import follow_ups, reposting
from publishing.drafts.selection import find
from publishing.results import measuring, stats
from publishing.results.published import MAX_SEARCH
from tenants.parsing.validation import within


@routes.command("posts")
def list_posts(chat: Chat, text: str) -> None:
    search = within(text, MAX_SEARCH)
    if search and chat.message:
        # A button has no room for the words, so it names the message.
        chat.message.amend(search=search)
        chat.say("posts", search=search, message_id=chat.message.message_id)
    else:
        chat.say("posts")


@routes.button("posts")
def turn_page(chat: Chat, page: int, message_id: int = 0) -> None:
    """Page 0 is the first, in a message of its own."""
    asked = UserMessage.objects.for_chat(chat.id).get(message_id=message_id).unseal() if message_id else {}
    (chat.show if page else chat.say)("posts", page=page or 1, search=asked.get("search", ""), message_id=message_id)


@routes.command("stats")
def show_stats(chat: Chat, _: str) -> None:
    chat.say("stats")


@routes.button("use_hours")
def use_hours(chat: Chat, first: int, second: int, third: int) -> None:
    stats.use_hours(chat.user, {first, second, third})
    chat.say("queue")


@routes.button("paid_numbers")
def switch_paid_numbers(chat: Chat, is_on: bool) -> None:
    measuring.set_pays_for_numbers(chat.user, is_on=is_on)
    chat.say("paid_numbers")


@routes.button("follow_up")
def ask_for_follow_up(chat: Chat, draft_id: int) -> None:
    follow_ups.require_places(chat.user, draft_id)
    chat.expect(take_follow_up, post_id=draft_id)
    chat.say("ask_follow_up", words=find(chat.id, draft_id).text[:200])


@routes.answer("take_follow_up")
def take_follow_up(chat: Chat, text: str, *, post_id: int) -> None:
    draft = follow_ups.draft_follow_up(chat.user, post_id, text)
    chat.say("draft", draft_id=draft.pk)
    note_where_it_went(chat, draft_id=draft.pk, position=draft.parts.count() - 1)


@routes.button("again")
def post_again(chat: Chat, draft_id: int) -> None:
    draft = reposting.draft_again(chat.user, draft_id)
    has_lost_files = reposting.has_lost_files(find(chat.id, draft_id))
    chat.say("draft", draft_id=draft.pk, note=words("files_purged") if has_lost_files else "")
