"""Drafts that the model writes or rewrites. None goes out until the user has seen it and said so."""

import io
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import filetype
from django.conf import settings
from django.db import transaction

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
from publishing.text.splitting import split_into_thread
from publishing.variants import chosen_accounts, override_for
from publishing.writing import write, write_parts
from tenants.clients import http
from tenants.clients.errors import ServiceError
from tenants.clients.model import Attachment
from tenants.connections import Accounts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection
from tenants.validation import within
from twitter import taste
from twitter.models import TwitterAccount

MAX_INSTRUCTION = 1000
MAX_QUOTED = 1000
MAX_PICTURE_BYTES = 5 * 2**20
VOICE_NOTE_LIMIT = 5 * LIMIT


def write_commentary(context: Context, source: Source, *, instruction: str = "", persona: str = "") -> str:
    """`persona` replaces, for this once, what the overview says of who the author is."""
    account = source.account or TwitterAccount()
    about_author = account.description | ({"persona": persona} if persona else {})
    about_post = {name: value[:MAX_QUOTED] for name, value in source.extras.items()}
    request: dict[str, object] = {
        "task": "Write their own short commentary on the source post. Add a thought; do not summarise it.",
        "source": {"author": source.handle, "text": source.text[:MAX_SOURCE_CHARACTERS], **about_post, **about_author},
        "instruction": within(instruction, MAX_INSTRUCTION),
        "tone": account.tone,
        "language": account.language,
        "voice": _voice_for(Accounts(context.tenant).default),
    }
    hashtags = f" {account.hashtags}" if account.hashtags else ""
    wants_picture = account.use_picture and source.has_media
    text = write(
        context,
        request,
        limit=LIMIT - APPENDED_LINK_LENGTH - weighted_length(hashtags),
        users_own=instruction,
        attachments=_picture_of(context, source) if wants_picture and context.model.takes_attachments else (),
    )
    return " ".join([text, *(tag for tag in hashtags.split() if tag.lower() not in text.lower().split())])


def draft_commentary(context: Context, source: Source, *, instruction: str = "") -> Draft:
    """Asking for a draft also says that the user liked the post."""
    text = write_commentary(context, source, instruction=instruction)
    with transaction.atomic():
        taste.record_feedback(
            context.chat_id, first_id=source.first_id, author=source.handle, text=source.text, liked=True
        )
        return create_draft(context.tenant, [text], source=source, origin=Draft.Origin.MODEL, model_text=text)


def require_hearing(context: Context) -> None:
    if not context.model.takes_attachments:
        raise InvalidInput(f"{context.model.name} cannot listen to voice notes here: it reads only text.")


def draft_from_voice_note(context: Context, note: Attachment) -> Draft:
    require_hearing(context)
    task = "Turn the attached voice note into a post in its own language. Keep their points and words; drop the filler."
    split = partial(split_into_thread, limit=length_limit(context.tenant))
    request: dict[str, object] = {"task": task, "voice": _voice_for(Accounts(context.tenant).default)}
    text = write(context, request, limit=VOICE_NOTE_LIMIT, attachments=[note], split=split)
    return create_draft(context.tenant, split(text), origin=Draft.Origin.MODEL, model_text=text)


def rewrite(context: Context, draft_id: int, revision: int, *, instruction: str) -> None:
    draft = _changeable(context, draft_id, revision)
    unsent_part(draft, 0)
    request: dict[str, object] = {
        "source": draft.source_text and {"text": draft.source_text},
        "instruction": within(instruction, MAX_INSTRUCTION),
        "voice": _voice_for(chosen_accounts(Accounts(context.tenant), draft)),
    }
    is_thread = len(draft.parts.all()) > 1 and draft.text.strip()
    texts = (_rewrite_thread if is_thread else _rewrite_post)(context, draft, request, f"{draft.text} {instruction}")
    apply_rewrite(context.chat_id, draft_id, revision, texts=texts)


def rewrite_for(context: Context, draft_id: int, revision: int, *, connection_id: int, instruction: str = "") -> None:
    """Have the model write one account's own text, in that account's voice."""
    draft = _changeable(context, draft_id, revision)
    connection = Accounts(context.tenant).require(connection_id)
    rules = rules_of(connection, override_for(draft, connection).get("options"))
    request: dict[str, object] = {
        "task": f"Rewrite their draft for {connection.network_name}, keeping its meaning and its language.",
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


def _voice_for(connections: Sequence[Connection]) -> str:
    """The voice that these accounts share. With none, it is the user's own."""
    voices = {connection.voice for connection in connections}
    return voices.pop() if len(voices) == 1 else ""


def _rewrite_post(context: Context, draft: Draft, request: dict[str, object], users_own: str) -> list[str]:
    reserved = APPENDED_LINK_LENGTH if draft.quote == Draft.Quote.LINK else 0
    # A Premium user's long post may stay long, but a short one should not grow.
    is_long = weighted_length(draft.parts.all()[0].outgoing_text) > LIMIT
    part_limit = length_limit(context.tenant) if is_long else LIMIT
    limit = max(LIMIT, min(weighted_length(draft.text), part_limit)) - reserved
    task = "Rewrite their draft as the instruction says, keeping its meaning and its language."
    request = {"task": task, "draft": draft.text[: 4 * MAX_SOURCE_CHARACTERS], **request}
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
    task = (
        "Their draft is a thread. Rewrite each part as the instruction says, keeping its meaning and its language. "
        "Give the same parts in the same order, and move nothing between them. `max_characters` has each one's limit."
    )
    request = {"task": task, "draft": [part.text for part in worded], **request}
    rewritten = dict(zip(worded, write_parts(context, request, limits=limits, users_own=users_own), strict=True))
    return [rewritten.get(part, part.text) for part in draft.parts.all()]


def add_generated_image(context: Context, draft_id: int, revision: int, *, description: str = "") -> None:
    draft = _changeable(context, draft_id, revision)
    check_media([*unsent_part(draft, 0).media.all(), Media(kind=Media.Kind.IMAGE)])
    subject = within(description, MAX_INSTRUCTION) or f"an illustration for this post: {draft.text[:MAX_INSTRUCTION]}"
    picture = context.model.draw(f"Make one picture, with no lettering in it: {subject}")
    with tempfile.NamedTemporaryFile() as file:
        file.write(picture.data)
        file.flush()
        with stored(context.chat_id, Path(file.name), is_generated=True) as (media, _):
            attach(context.chat_id, draft_id, revision, media)


def _changeable(context: Context, draft_id: int, revision: int) -> Draft:
    """Checked before paying the model, and again when its answer is applied."""
    draft = as_seen(context.chat_id, draft_id, revision)
    require_changeable(draft)
    return draft


def _picture_of(context: Context, source: Source) -> list[Attachment]:
    # A draft without the picture is better than none.
    with suppress(ServiceError):
        if source.id and (url := context.x.picture_url(source.id)):
            file = io.BytesIO()
            timeout = settings.HTTP_TIMEOUT_SECONDS
            http.download("X", url, file, max_bytes=MAX_PICTURE_BYTES, timeout=lambda: context.deadline.limit(timeout))
            data = file.getvalue()
            return [Attachment(data, filetype.guess_mime(data) or "image/jpeg")]
    return []
