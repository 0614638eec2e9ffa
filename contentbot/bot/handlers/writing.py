"""Text that is not an answer to anything becomes a draft."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.digests import comment_on
from publishing.drafting import MAX_INSTRUCTION
from publishing.drafts import create_draft, edit_part
from publishing.states import find_draft
from twitter.handles import find_post_link

# Telegram cuts a long paste into messages of about this length, with nothing to link them.
CUT_PASTE_LENGTH = 3800
CUT_PASTE_WINDOW = timedelta(seconds=10)


def receive(chat: Chat, text: str, *, hidden_links: Sequence[str] = ()) -> None:
    chat.question = None
    link = find_post_link(" ".join([text, *hidden_links]))
    if link and len(text) <= MAX_INSTRUCTION:
        chat.later(comment_on, post_id=link.id, handle=link.handle, angle=text.replace(link.url, "").strip())
    else:
        _show(chat, create_draft(chat.user, [text]).pk, text)


@routes.answer
def take_rest_of_paste(chat: Chat, text: str, *, draft_id: int) -> None:
    draft = find_draft(chat.id, draft_id)
    if timezone.now() - draft.created_at > CUT_PASTE_WINDOW:
        receive(chat, text)
        return
    edit_part(chat.id, draft_id, draft.revision, position=0, text=f"{draft.text}\n{text}")
    _show(chat, draft_id, text)


def _show(chat: Chat, draft_id: int, text: str) -> None:
    chat.say("draft", draft_id=draft_id)
    if len(text) >= CUT_PASTE_LENGTH:
        chat.expect(take_rest_of_paste, draft_id=draft_id)
