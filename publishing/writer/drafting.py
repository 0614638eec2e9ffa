"""Drafts that the model writes or rewrites. None goes out until the user has seen it and said so."""

import io
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import filetype
from django.conf import settings
from django.db import transaction

from publishing.accounts.addressing import set_text_for
from publishing.drafts.edit import MAX_SOURCE_CHARACTERS, apply_rewrite, create_draft, unsent_piece
from publishing.drafts.pieces import texts_in
from publishing.drafts.selection import Selection, find
from publishing.drafts.subjects import Subject
from publishing.media.attaching import attach, require_room, stored
from publishing.models import Draft, Media
from publishing.networks import rules_of, tightest
from publishing.networks.base import Rules
from publishing.text.mentions import without_mentions
from publishing.text.requests import asks_for_thread, parts_asked_for
from publishing.writer import prompts, voice
from publishing.writer.generation import require_own_model, usual_rules, write, write_parts, write_thread
from tenants.clients.errors import ServiceError
from tenants.clients.llm.model import Attachment
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.parsing.languages import name_of
from tenants.parsing.validation import within
from twitter.models import Source
from twitter.ranking import taste

MAX_INSTRUCTION = 1000
MAX_QUOTED = 1000
MAX_PICTURE_BYTES = 5 * 2**20
VOICE_NOTE_LIMIT = 1400


def write_commentary(context: Context, subject: Subject, *, instruction: str = "", persona: str = "") -> str:
    """`persona` replaces, for this once, what the overview says of who the author is."""
    return write_about(context, subject, instruction=instruction, persona=persona)[0]


def write_about(
    context: Context,
    subject: Subject,
    *,
    task: str = "",
    instruction: str = "",
    as_thread: bool = False,
    persona: str = "",
) -> list[str]:
    """Write a post or a thread that leaves room for the source's link. The user's own work is announced."""
    source = subject.source or Source()
    about_author = source.description | ({"persona": persona} if persona else {})
    about_post = {name: value[:MAX_QUOTED] for name, value in subject.extras.items()}
    about_post |= {"why_picked": subject.reason} if subject.reason else {}
    request: dict[str, object] = {
        "task": prompts.ANNOUNCE if subject.is_own_work else task or prompts.COMMENT,
        "source": {"author": subject.handle, "text": subject.text[:MAX_SOURCE_CHARACTERS]} | about_post | about_author,
        "instruction": within(instruction, MAX_INSTRUCTION),
        "tone": source.tone,
        "language": source.language or name_of(context.tenant.language),
    }
    hashtags = f" {source.hashtags}" if source.hashtags else ""
    rules = usual_rules(context)
    reserved = rules.length(f" {subject.url}{hashtags}")
    if as_thread:
        count = parts_asked_for(instruction)
        first, *rest = write_thread(
            context, request, rules=rules, count=count, reserve_first=reserved, users_own=instruction
        )
    else:
        wants_picture = source.use_picture and subject.has_media and context.model.takes_attachments
        pictures = _picture_of(context, subject) if wants_picture else []
        first, rest = (
            write(
                context,
                request,
                rules=rules,
                limit=rules.usual_limit - reserved,
                users_own=instruction,
                attachments=pictures,
            ),
            [],
        )
    return [" ".join([first, *(tag for tag in hashtags.split() if tag.lower() not in first.lower().split())]), *rest]


def draft_commentary(context: Context, subject: Subject, *, instruction: str = "", as_thread: bool = False) -> Draft:
    """Asking for a draft also says that the user liked the post."""
    texts = write_about(context, subject, instruction=instruction, as_thread=as_thread)
    with transaction.atomic():
        if not subject.is_own_work:
            taste.record_feedback(
                context.chat_id,
                article=subject.article,
                author=subject.handle,
                text=subject.text,
                liked=True,
                how="drafted",
            )
        return save_written(context, texts, subject=subject)


def save_written(context: Context, texts: list[str], **fields: Any) -> Draft:
    """Make a draft of the model's words."""
    return create_draft(
        context.tenant, texts, **{"origin": Draft.Origin.MODEL, **fields}, model_text="\n\n".join(texts)
    )


def require_hearing(context: Context) -> None:
    if not context.model.takes_attachments:
        raise InvalidInput(f"{context.model.name} cannot listen to voice notes here: it reads only text.")


def draft_from_voice_note(context: Context, note: Attachment) -> Draft:
    return save_written(context, write_out(context, note, rules=usual_rules(context)))


def write_out(context: Context, note: Attachment, *, rules: Rules, reserve_first: int = 0) -> list[str]:
    """Turn a voice note into as many parts as it needs."""
    require_hearing(context)
    split = partial(rules.split, reserve_first=reserve_first)
    return split(
        write(
            context, {"task": prompts.VOICE_NOTE}, rules=rules, limit=VOICE_NOTE_LIMIT, attachments=[note], split=split
        )
    )


def rewrite(context: Context, draft_id: int, revision: int, *, instruction: str) -> None:
    """An instruction that asks for a thread, or for a number of parts, also changes the draft's shape."""
    selection = for_the_model(context, draft_id, revision)
    text, source_text, parts = selection.text, selection.draft.source_text, len(selection.pieces)
    request: dict[str, object] = {
        "source": source_text and {"text": source_text},
        "instruction": within(instruction, MAX_INSTRUCTION),
        "voice": voice.of_accounts(selection.connections),
    }
    is_thread, users_own = parts > 1 and text.strip(), f"{text} {instruction}"
    count = parts_asked_for(instruction)
    if asks_for_thread(instruction) and (not is_thread or count not in (None, parts)):
        request = {"task": prompts.REWRITE, "draft": text[: 4 * MAX_SOURCE_CHARACTERS], **request}
        rules, reserved = rules_and_room(selection)
        texts = write_thread(context, request, rules=rules, count=count, reserve_first=reserved, users_own=users_own)
    else:
        texts = (_rewrite_thread if is_thread else _rewrite_post)(context, selection, request, users_own)
    apply_rewrite(context.chat_id, draft_id, revision, texts=texts)


def rewrite_for(context: Context, draft_id: int, revision: int, *, connection_id: int, instruction: str = "") -> None:
    """Have the model write one account's own text, in that account's voice."""
    selection = for_the_model(context, draft_id, revision)
    connection, written = selection.accounts.require(connection_id), selection.text
    options = next((each.options for each in selection.chosen if each.connection_id == connection_id), None)
    rules = rules_of(connection, options)
    request: dict[str, object] = {
        "task": prompts.REWRITE_FOR.format(network=connection.network_name),
        "draft": written[: 4 * MAX_SOURCE_CHARACTERS],
        "instruction": within(instruction, MAX_INSTRUCTION),
        "voice": connection.voice,
    }
    limit = max(rules.usual_limit - _room_for_link(selection, rules), rules.length(written))
    text = write(context, request, rules=rules, limit=limit, users_own=f"{written} {instruction}", split=rules.split)
    text, _ = without_mentions(text, lambda handle: not rules.is_own_handle(handle))
    set_text_for(context.tenant, draft_id, revision, connection_id=connection_id, texts=[text])


def for_the_model(context: Context, draft_id: int, revision: int) -> Selection:
    """Return a draft that the model may read and rewrite. That is checked again when its answer is applied."""
    selection = find(context.chat_id, draft_id, revision)
    selection.require_changeable()
    unsent_piece(selection, 0)
    if selection.draft.is_private:
        require_own_model(context)
    return selection


def rules_and_room(selection: Selection) -> tuple[Rules, int]:
    """The rules to write a draft by, and the room that its link takes in its first part."""
    rules = tightest(selection.draft.chat, selection.connections)
    return rules, _room_for_link(selection, rules)


def _room_for_link(selection: Selection, rules: Rules) -> int:
    return rules.length(f" {selection.draft.source_url}") if selection.quote == Draft.Quote.LINK else 0


def _rewrite_post(context: Context, selection: Selection, request: dict[str, object], users_own: str) -> list[str]:
    (rules, reserved), text = rules_and_room(selection), selection.text
    # A long post may stay long where its account allows that, but a short one should not grow.
    part_limit = rules.limit if rules.length(text) + reserved > rules.usual_limit else rules.usual_limit
    limit = max(rules.usual_limit, min(rules.length(text), part_limit)) - reserved
    request = {"task": prompts.REWRITE, "draft": text[: 4 * MAX_SOURCE_CHARACTERS], **request}
    split = partial(rules.split, reserve_first=reserved)
    texts = split(write(context, request, rules=rules, limit=limit, users_own=users_own, split=split))
    return texts + [""] * (len(selection.pieces) - len(texts))


def _rewrite_thread(context: Context, selection: Selection, request: dict[str, object], users_own: str) -> list[str]:
    """Part for part, so that each picture stays with its words. A part with no words gets none."""
    if len(selection.text) > 4 * MAX_SOURCE_CHARACTERS:
        raise InvalidInput(f"That thread is too long to rewrite: the limit is {4 * MAX_SOURCE_CHARACTERS} characters.")
    (rules, reserved), texts = rules_and_room(selection), texts_in(selection.pieces)
    worded = {position: text for position, text in enumerate(texts) if text.strip()}
    limits = [max(rules.usual_limit - (0 if at else reserved), rules.length(text)) for at, text in worded.items()]
    request = {"task": prompts.REWRITE_THREAD, "draft": list(worded.values()), **request}
    answer = write_parts(context, request, rules=rules, limits=limits, users_own=users_own)
    rewritten = dict(zip(worded, answer, strict=True))
    return [rewritten.get(position, text) for position, text in enumerate(texts)]


def add_generated_image(context: Context, draft_id: int, revision: int, *, description: str = "") -> None:
    selection = for_the_model(context, draft_id, revision)
    require_room(selection, 0, Media(kind=Media.Kind.IMAGE))
    subject = (
        within(description, MAX_INSTRUCTION) or f"an illustration for this post: {selection.text[:MAX_INSTRUCTION]}"
    )
    picture = context.model.draw(f"Make one picture, with no lettering in it: {subject}")
    with tempfile.NamedTemporaryFile() as file:
        file.write(picture.data)
        file.flush()
        with stored(context.chat_id, Path(file.name), is_generated=True) as (media, _):
            attach(context.chat_id, draft_id, revision, media)


def _picture_of(context: Context, subject: Subject) -> list[Attachment]:
    # A draft without the picture is better than none.
    with suppress(ServiceError):
        if subject.version and (url := context.x.picture_url(int(subject.version))):
            file = io.BytesIO()
            context.web(settings.X_API_URL).download(url, file, max_bytes=MAX_PICTURE_BYTES)
            data = file.getvalue()
            return [Attachment(data, filetype.guess_mime(data) or "image/jpeg")]
    return []
