"""Words that could be meant in several ways are kept while the user is asked which."""

from dataclasses import astuple, replace
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.models import UserMessage
from publishing.drafts import edit
from publishing.drafts.selection import Selection, find
from publishing.models import Video
from publishing.text.dividers import divide
from tenants.llm.model_choice import has_model

Use = Literal["answer", "draft", "text", "part", "instruction", "script", "caption"]
Why = Literal["reply", "caption", "rest", "edit"]


def note_question(chat: Chat, question: Question, answer: str) -> None:
    if chat.message:
        if question.state.get("so_far"):
            # A message is kept for longer than a key may be, so the keys stay with the question.
            chat.set_aside(question)
            question = replace(question, state={"service": "", "so_far": {}})
        chat.message.amend(question=astuple(question), answer=answer)


def ask_if_answer(chat: Chat, question: Question) -> None:
    if chat.message:
        chat.message.amend(about=None, is_used=False)
        about = {name: question.state.get(name) for name in ("field", "service")}
        chat.say("is_it_an_answer", message_id=chat.message.message_id, question=question.name, **about)


def ask_what_for(
    chat: Chat, message: UserMessage, *, why: Why, draft_id: int | None = None, video_id: int | None = None
) -> None:
    message.amend(about=draft_id or video_id, is_used=False)
    draft = find(chat.id, draft_id) if draft_id else None
    positions = list(draft.unsent) if draft else []
    chat.say(
        "what_for",
        message_id=message.message_id,
        why=why,
        about=draft_id,
        status=draft and draft.status,
        positions=positions,
        can_rewrite=bool(positions) and why == "reply" and has_model(chat.user),
        is_video=bool(video_id),
    )


@routes.button("use_words")
def use_words(chat: Chat, message_id: int, use: Use, position: int) -> None:
    message = chat.message = UserMessage.objects.for_chat(chat.id).get(message_id=message_id)
    content = message.unseal()
    if content.get("is_used"):
        chat.toast = "words_used"
        chat.carry_on()
        return
    message.amend(is_used=True)
    text, about = content.get("whole", content["text"]), content.get("about") or 0
    if use == "draft":
        draft = edit.create_draft(chat.user, divide(text))
        message.went_to(draft.pk, 0)
        chat.show("draft", draft_id=draft.pk)
    elif use == "answer" and "question" in content and not chat.user.is_team:
        _answer(chat, Question(*content["question"]), content["answer"])
    elif use in ("script", "caption"):
        revision = Video.objects.for_chat(chat.id).get(pk=about).revision
        routes.answers["take_video_text"](chat, text, video_id=about, revision=revision, field=use)
    else:
        apply(chat, text, use=use, draft=find(chat.id, about), position=position)
    if unused := chat.take_replaceable():
        chat.erase(unused)


def apply(chat: Chat, text: str, *, use: Use, draft: Selection, position: int = 0) -> None:
    """Act as if the user had tapped Edit, Add a part or Rewrite, and then sent these words."""
    state = {"draft_id": draft.number, "revision": draft.revision}
    if use == "text":
        routes.answers["take_text"](chat, text, position=position, **state)
    else:
        routes.answers["take_instruction" if use == "instruction" else "take_part"](chat, text, **state)


def _answer(chat: Chat, question: Question, text: str) -> None:
    if "so_far" in question.state and chat.interrupted and chat.interrupted.name == question.name:
        question = chat.interrupted
    # If it proves a bad answer, the question is open for a better one.
    chat.question = replace(question, is_aside=False)
    routes.answers[question.name](chat, text, **question.state)
