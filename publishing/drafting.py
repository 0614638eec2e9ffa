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

from publishing import prompts, voice
from publishing.addressing import set_text_for
from publishing.checks import check_media, length_limit
from publishing.drafts import MAX_SOURCE_CHARACTERS, apply_rewrite, create_draft, unsent_part
from publishing.media.attaching import attach, stored
from publishing.models import Draft, Media
from publishing.networks import rules_of
from publishing.sources import Source
from publishing.states import as_seen, require_changeable
from publishing.text.length import APPENDED_LINK_LENGTH, LIMIT, weighted_length
from publishing.text.mentions import without_mentions
from publishing.text.requests import asks_for_thread, parts_asked_for
from publishing.text.splitting import split_into_thread
from publishing.variants import chosen_accounts, override_for
from publishing.writing import require_own_model, write, write_parts, write_thread
from tenants.clients.errors import ServiceError
from tenants.clients.model import Attachment
from tenants.connections import Accounts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.validation import within
from twitter import taste
from twitter.models import TwitterAccount

MAX_INSTRUCTION = 1000
MAX_QUOTED = 1000
MAX_PICTURE_BYTES = 5 * 2**20
VOICE_NOTE_LIMIT = 5 * LIMIT


def write_commentary(context: Context, source: Source, *, instruction: str = "", persona: str = "") -> str:
    """`persona` replaces, for this once, what the overview says of who the author is."""
    return write_about(context, source, instruction=instruction, persona=persona)[0]


def write_about(
    context: Context,
    source: Source,
    *,
    task: str = "",
    instruction: str = "",
    as_thread: bool = False,
    persona: str = "",
) -> list[str]:
    """Write a post or a thread that leaves room for the source's link. The user's own work is announced."""
    account = source.account or TwitterAccount()
    about_author = account.description | ({"persona": persona} if persona else {})
    about_post = {name: value[:MAX_QUOTED] for name, value in source.extras.items()}
    about_post |= {"why_picked": source.reason} if source.reason else {}
    request: dict[str, object] = {
        "task": prompts.ANNOUNCE if source.is_own_work else task or prompts.COMMENT,
        "source": {"author": source.handle, "text": source.text[:MAX_SOURCE_CHARACTERS], **about_post, **about_author},
        "instruction": within(instruction, MAX_INSTRUCTION),
        "tone": account.tone,
        "language": account.language,
    }
    hashtags = f" {account.hashtags}" if account.hashtags else ""
    reserved = APPENDED_LINK_LENGTH + weighted_length(hashtags)
    if as_thread:
        count = parts_asked_for(instruction)
        first, *rest = write_thread(context, request, count=count, reserve_first=reserved, users_own=instruction)
    else:
        wants_picture = account.use_picture and source.has_media and context.model.takes_attachments
        pictures = _picture_of(context, source) if wants_picture else []
        first, rest = write(context, request, limit=LIMIT - reserved, users_own=instruction, attachments=pictures), []
    return [" ".join([first, *(tag for tag in hashtags.split() if tag.lower() not in first.lower().split())]), *rest]


def draft_commentary(context: Context, source: Source, *, instruction: str = "", as_thread: bool = False) -> Draft:
    """Asking for a draft also says that the user liked the post."""
    texts = write_about(context, source, instruction=instruction, as_thread=as_thread)
    with transaction.atomic():
        if not source.is_own_work:
            taste.record_feedback(
                context.chat_id, first_id=source.first_id, author=source.handle, text=source.text, liked=True
            )
        return save_written(context, texts, source=source)


def save_written(context: Context, texts: list[str], **fields: Any) -> Draft:
    """Make a draft of the model's words."""
    return create_draft(
        context.tenant, texts, **{"origin": Draft.Origin.MODEL, **fields}, model_text="\n\n".join(texts)
    )


def require_hearing(context: Context) -> None:
    if not context.model.takes_attachments:
        raise InvalidInput(f"{context.model.name} cannot listen to voice notes here: it reads only text.")


def draft_from_voice_note(context: Context, note: Attachment) -> Draft:
    return save_written(context, write_out(context, note))


def write_out(context: Context, note: Attachment, *, reserve_first: int = 0) -> list[str]:
    """Turn a voice note into as many parts as it needs."""
    require_hearing(context)
    split = partial(split_into_thread, limit=length_limit(context.tenant), reserve_first=reserve_first)
    return split(write(context, {"task": prompts.VOICE_NOTE}, limit=VOICE_NOTE_LIMIT, attachments=[note], split=split))


def rewrite(context: Context, draft_id: int, revision: int, *, instruction: str) -> None:
    """An instruction that asks for a thread, or for a number of parts, also changes the draft's shape."""
    draft = for_the_model(context, draft_id, revision)
    request: dict[str, object] = {
        "source": draft.source_text and {"text": draft.source_text},
        "instruction": within(instruction, MAX_INSTRUCTION),
        "voice": voice_for(context, draft),
    }
    is_thread, users_own = len(draft.parts.all()) > 1 and draft.text.strip(), f"{draft.text} {instruction}"
    count = parts_asked_for(instruction)
    if asks_for_thread(instruction) and (not is_thread or count not in (None, len(draft.parts.all()))):
        request = {"task": prompts.REWRITE, "draft": draft.text[: 4 * MAX_SOURCE_CHARACTERS], **request}
        texts = write_thread(context, request, count=count, reserve_first=room_for_link(draft), users_own=users_own)
    else:
        texts = (_rewrite_thread if is_thread else _rewrite_post)(context, draft, request, users_own)
    apply_rewrite(context.chat_id, draft_id, revision, texts=texts)


def rewrite_for(context: Context, draft_id: int, revision: int, *, connection_id: int, instruction: str = "") -> None:
    """Have the model write one account's own text, in that account's voice."""
    draft = for_the_model(context, draft_id, revision)
    connection = Accounts(context.tenant).require(connection_id)
    rules = rules_of(connection, override_for(draft, connection).get("options"))
    request: dict[str, object] = {
        "task": prompts.REWRITE_FOR.format(network=connection.network_name),
        "draft": draft.text[: 4 * MAX_SOURCE_CHARACTERS],
        "instruction": within(instruction, MAX_INSTRUCTION),
        "voice": connection.voice,
    }
    # `write` judges each post by X's rules. The account's own then split the text, and check it.
    split = partial(split_into_thread, limit=LIMIT)
    limit = max(min(rules.limit, 2 * LIMIT) - APPENDED_LINK_LENGTH, weighted_length(draft.text))
    text = write(context, request, limit=limit, users_own=f"{draft.text} {instruction}", split=split)
    text, _ = without_mentions(text, lambda handle: not rules.is_own_handle(handle))
    set_text_for(context.tenant, draft_id, revision, connection_id=connection_id, texts=[text])


def for_the_model(context: Context, draft_id: int, revision: int) -> Draft:
    """Return a draft that the model may read and rewrite. That is checked again when its answer is applied."""
    draft = as_seen(context.chat_id, draft_id, revision)
    require_changeable(draft)
    unsent_part(draft, 0)
    if draft.is_private:
        require_own_model(context)
    return draft


def voice_for(context: Context, draft: Draft) -> str:
    return voice.of_accounts(chosen_accounts(Accounts(context.tenant), draft))


def room_for_link(draft: Draft) -> int:
    return APPENDED_LINK_LENGTH if draft.quote == Draft.Quote.LINK else 0


def _rewrite_post(context: Context, draft: Draft, request: dict[str, object], users_own: str) -> list[str]:
    reserved = room_for_link(draft)
    # A Premium user's long post may stay long, but a short one should not grow.
    is_long = weighted_length(draft.parts.all()[0].outgoing_text) > LIMIT
    part_limit = length_limit(context.tenant) if is_long else LIMIT
    limit = max(LIMIT, min(weighted_length(draft.text), part_limit)) - reserved
    request = {"task": prompts.REWRITE, "draft": draft.text[: 4 * MAX_SOURCE_CHARACTERS], **request}
    split = partial(split_into_thread, limit=part_limit, reserve_first=reserved)
    texts = split(write(context, request, limit=limit, users_own=users_own, split=split))
    return texts + [""] * (len(draft.parts.all()) - len(texts))


def _rewrite_thread(context: Context, draft: Draft, request: dict[str, object], users_own: str) -> list[str]:
    """Part for part, so that each picture stays with its words. A part with no words gets none."""
    worded = [part for part in draft.parts.all() if part.text.strip()]
    if len(draft.text) > 4 * MAX_SOURCE_CHARACTERS:
        raise InvalidInput(f"That thread is too long to rewrite: the limit is {4 * MAX_SOURCE_CHARACTERS} characters.")
    limits = [
        max(LIMIT, weighted_length(part.outgoing_text))
        - (APPENDED_LINK_LENGTH if part.outgoing_text != part.text else 0)
        for part in worded
    ]
    request = {"task": prompts.REWRITE_THREAD, "draft": [part.text for part in worded], **request}
    rewritten = dict(zip(worded, write_parts(context, request, limits=limits, users_own=users_own), strict=True))
    return [rewritten.get(part, part.text) for part in draft.parts.all()]


def add_generated_image(context: Context, draft_id: int, revision: int, *, description: str = "") -> None:
    draft = for_the_model(context, draft_id, revision)
    check_media([*unsent_part(draft, 0).media.all(), Media(kind=Media.Kind.IMAGE)])
    subject = within(description, MAX_INSTRUCTION) or f"an illustration for this post: {draft.text[:MAX_INSTRUCTION]}"
    picture = context.model.draw(f"Make one picture, with no lettering in it: {subject}")
    with tempfile.NamedTemporaryFile() as file:
        file.write(picture.data)
        file.flush()
        with stored(context.chat_id, Path(file.name), is_generated=True) as (media, _):
            attach(context.chat_id, draft_id, revision, media)


def _picture_of(context: Context, source: Source) -> list[Attachment]:
    # A draft without the picture is better than none.
    with suppress(ServiceError):
        if source.id and (url := context.x.picture_url(source.id)):
            file = io.BytesIO()
            context.web(settings.X_API_URL).download(url, file, max_bytes=MAX_PICTURE_BYTES)
            data = file.getvalue()
            return [Attachment(data, filetype.guess_mime(data) or "image/jpeg")]
    return []
