"""Text that is not an answer to anything becomes a draft."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.digests import comment_on
from publishing.drafting import MAX_INSTRUCTION
from publishing.drafts import create_draft, edit_part, unsent_part
from publishing.states import find_draft
from twitter.handles import find_post_link

# Telegram cuts a long paste into messages of about this length, with nothing to link them.
CUT_PASTE_LENGTH = 3800
CUT_PASTE_WINDOW = timedelta(seconds=10)


def receive(chat: Chat, text: str, *, hidden_links: Sequence[str] = ()) -> None:
    chat.question = None
    link = find_post_link(" ".join([text, *hidden_links]))
    if link and len(angle := text.replace(link.url, "").strip()) <= MAX_INSTRUCTION:
        chat.later(comment_on, post_id=link.id, handle=link.handle, angle=angle)
    else:
        draft = create_draft(chat.user, [text])
        chat.say("draft", draft_id=draft.pk)
        expect_rest_of_paste(chat, text, draft_id=draft.pk, position=0)


def expect_rest_of_paste(chat: Chat, text: str, *, draft_id: int, position: int) -> None:
    if len(text) >= CUT_PASTE_LENGTH:
        until = (timezone.now() + CUT_PASTE_WINDOW).timestamp()
        chat.expect(take_rest_of_paste, draft_id=draft_id, position=position, until=until)


@routes.answer
def take_rest_of_paste(chat: Chat, text: str, *, draft_id: int, position: int, until: float) -> None:
    if timezone.now().timestamp() > until:
        receive(chat, text)
        return
    draft = find_draft(chat.id, draft_id)
    edit_part(chat.id, draft_id, draft.revision, position=position, text=f"{unsent_part(draft, position).text}\n{text}")
    chat.say("draft", draft_id=draft_id)
    expect_rest_of_paste(chat, text, draft_id=draft_id, position=position)
