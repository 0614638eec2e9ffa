"""What the model offers for a draft. Nothing here changes it: the user picks or answers first."""

from pydantic import BaseModel

from publishing.drafts.edit import MAX_SOURCE_CHARACTERS
from publishing.media.attaching import alt_text_limit
from publishing.text.links import without_links
from publishing.writer import prompts, voice
from publishing.writer.drafting import MAX_QUOTED, for_the_model, rules_and_room
from publishing.writer.generation import write_takes
from tenants.clients.errors import Refused
from tenants.clients.llm.model import Attachment, Task, ask_to_fit
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.sources.text import line

_MAX_QUESTION = 300
_MAX_ALT_TEXT = 1000


class _Question(BaseModel):
    question: str


class _AltText(BaseModel):
    alt_text: str


def other_angles(context: Context, draft_id: int, revision: int) -> list[str]:
    selection = for_the_model(context, draft_id, revision)
    draft, (rules, reserved) = selection.draft, rules_and_room(selection)
    request: dict[str, object] = {
        "task": prompts.OTHER_ANGLES,
        "draft": selection.text[:MAX_SOURCE_CHARACTERS],
        "source": draft.source_text and {"text": draft.source_text},
        "voice": voice.of_accounts(selection.connections),
    }
    return write_takes(context, request, rules=rules, limit=rules.usual_limit - reserved, users_own=selection.text)


def pointed_question(context: Context, draft_id: int, revision: int) -> str:
    """Ask about the draft's source. The draft itself is left out, so that it cannot lead the answer."""
    draft = for_the_model(context, draft_id, revision).draft
    if not draft.source_text:
        raise InvalidInput("This draft is not about a post or a page, so I have nothing to ask about.")
    about = voice.voice_of(context.chat_id).about
    data = {"source": {"text": draft.source_text}, "about": about, "interests": context.tenant.interests}
    answer = ask_to_fit(context.model, Task.DRAFTING, prompts.QUESTION, data, answer=_Question)
    # It is shown as the bot's own words, so a page must not be able to put a link in it.
    return _usable(context, without_links(answer.question), _MAX_QUESTION)


def alt_text_for(context: Context, draft_id: int, revision: int, *, media_id: int) -> str:
    selection = for_the_model(context, draft_id, revision)
    if (media := next((each for each in selection.pictures if each.pk == media_id), None)) is None:
        raise InvalidInput("I can describe only a still picture.")
    if not context.model.takes_attachments:
        raise InvalidInput(f"{context.model.name} cannot look at pictures here: it reads only text.")
    with media.file.open("rb") as file:
        picture = Attachment(file.read(), media.mime)
    data = {"post": selection.text[:MAX_QUOTED]}
    answer = ask_to_fit(context.model, Task.SCORING, prompts.ALT_TEXT, data, answer=_AltText, attachments=[picture])
    return _usable(context, answer.alt_text, min(alt_text_limit(selection), _MAX_ALT_TEXT))


def _usable(context: Context, text: str, limit: int) -> str:
    if not (text := line(text, limit)):
        raise Refused(f"{context.model.name} wrote nothing usable. It was empty.")
    return text
