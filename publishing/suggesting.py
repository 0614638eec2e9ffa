"""What the model offers for a draft. Nothing here changes it: the user picks or answers first."""

from pydantic import BaseModel

from publishing import prompts, voice
from publishing.checks import MAX_ALT_TEXT
from publishing.drafting import MAX_QUOTED, for_the_model, room_for_link, voice_for
from publishing.drafts import MAX_SOURCE_CHARACTERS
from publishing.models import Media
from publishing.text.length import LIMIT
from publishing.text.links import without_links
from publishing.writing import write_takes
from tenants.clients.errors import Refused
from tenants.clients.model import Attachment, Task, ask_to_fit
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.sources.text import line

_MAX_QUESTION = 300


class _Question(BaseModel):
    question: str


class _AltText(BaseModel):
    alt_text: str


def other_angles(context: Context, draft_id: int, revision: int) -> list[str]:
    draft = for_the_model(context, draft_id, revision)
    request: dict[str, object] = {
        "task": prompts.OTHER_ANGLES,
        "draft": draft.text[:MAX_SOURCE_CHARACTERS],
        "source": draft.source_text and {"text": draft.source_text},
        "voice": voice_for(context, draft),
    }
    return write_takes(context, request, limit=LIMIT - room_for_link(draft), users_own=draft.text)


def pointed_question(context: Context, draft_id: int, revision: int) -> str:
    """Ask about the draft's source. The draft itself is left out, so that it cannot lead the answer."""
    draft = for_the_model(context, draft_id, revision)
    if not draft.source_text:
        raise InvalidInput("This draft is not about a post or a page, so I have nothing to ask about.")
    about = voice.voice_of(context.chat_id).about
    data = {"source": {"text": draft.source_text}, "about": about, "interests": context.tenant.interests}
    answer = ask_to_fit(context.model, Task.DRAFTING, prompts.QUESTION, data, answer=_Question)
    # It is shown as the bot's own words, so a page must not be able to put a link in it.
    return _usable(context, without_links(answer.question), _MAX_QUESTION)


def alt_text_for(context: Context, draft_id: int, revision: int, *, media_id: int) -> str:
    draft = for_the_model(context, draft_id, revision)
    media = Media.objects.for_chat(context.chat_id).get(pk=media_id, part__draft=draft)
    if media.kind != Media.Kind.IMAGE:
        raise InvalidInput("I can describe only a still picture.")
    if not context.model.takes_attachments:
        raise InvalidInput(f"{context.model.name} cannot look at pictures here: it reads only text.")
    with media.file.open("rb") as file:
        picture = Attachment(file.read(), media.mime)
    data = {"post": draft.text[:MAX_QUOTED]}
    answer = ask_to_fit(context.model, Task.SCORING, prompts.ALT_TEXT, data, answer=_AltText, attachments=[picture])
    return _usable(context, answer.alt_text, MAX_ALT_TEXT)


def _usable(context: Context, text: str, limit: int) -> str:
    if not (text := line(text, limit)):
        raise Refused(f"{context.model.name} wrote nothing usable. It was empty.")
    return text
