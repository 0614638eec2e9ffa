"""Post, Thread or As typed: writing from a link, a request or a rough note."""

from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from contentbot.bot.models import UserMessage
from publishing.drafts.edit import create_draft
from publishing.drafts.selection import find
from publishing.text.requests import link_in
from publishing.writer import composing
from publishing.writer.composing import Form
from tenants.context import Context
from tenants.llm.model_choice import has_model


def offer(chat: Chat, message: UserMessage, text: str) -> None:
    """Keep the words, and make no draft of them until the user says which."""
    message.amend(about=None, is_used=False)
    chat.say("compose", message_id=message.message_id, has_link=bool(link_in(text)), has_model=has_model(chat.user))


@routes.button("compose")
def choose_form(chat: Chat, message_id: int, form: Form | Literal["typed"]) -> None:
    message = UserMessage.objects.for_chat(chat.id).get(message_id=message_id)
    content = message.unseal()
    text, draft_id = content.get("made", {}).get(form, (None, None))
    if text == content["text"]:
        chat.say("draft", draft_id=draft_id)
    elif form == "typed":
        draft = create_draft(chat.user, [content["text"]])
        message.went_to(draft.pk, 0)
        _remember(message, form, content["text"], draft.pk)
        chat.show("draft", draft_id=draft.pk)
    else:
        chat.later(write_from_message, message_id=message_id, form=form.value)


@routes.job("write_from_message")
def write_from_message(chat: Chat, context: Context, *, message_id: int, form: str) -> None:
    message = UserMessage.objects.for_chat(chat.id).get(message_id=message_id)
    text = message.unseal()["text"]
    draft = composing.draft_from_request(context, text, form=Form(form))
    message.refresh_from_db()
    _remember(message, form, text, draft.pk)
    chat.show("draft", draft_id=draft.pk)


@routes.button("develop")
@acts_once
def start_developing(chat: Chat, draft_id: int, revision: int, form: Form) -> None:
    find(chat.id, draft_id, revision)
    chat.later(develop, draft_id=draft_id, revision=revision, form=form.value)


@routes.job("develop")
def develop(chat: Chat, context: Context, *, draft_id: int, revision: int, form: str) -> None:
    composing.develop_note(context, draft_id, revision, form=Form(form))
    refresh(chat, draft_id)


def _remember(message: UserMessage, form: str, text: str, draft_id: int) -> None:
    """A second tap then opens the same draft, and costs nothing."""
    message.amend(is_used=True, made={**message.unseal().get("made", {}), form: (text, draft_id)})
