"""A video up to the moment that the user agrees to pay for it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Literal
from unicodedata import east_asian_width

from django.db import transaction
from django.utils import timezone

from publishing.accounts.variants import variants_for
from publishing.drafts.cards import outdate_cards
from publishing.drafts.checks import check_storable, check_variants
from publishing.drafts.pieces import Piece
from publishing.models import Draft, Media, Video
from publishing.networks import stand_in_for
from publishing.writer.generation import usual_rules, write
from tenants.actors import current_actor
from tenants.connections import Accounts
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.parsing.validation import within

# About two minutes of speech. X takes 140 seconds.
MAX_SCRIPT = 1800
WRITTEN_SCRIPT = 700
MAX_TOPIC = 1000
_AS_WRITTEN = ("script", "caption", "earlier_words", "look_id", "look_name", "voice_id", "voice_name", "choices")

Option = Literal["look", "voice"]


class StaleVideo(InvalidInput):
    """The video is no longer as the user last saw it."""

    def __init__(self, video_id: int) -> None:
        super().__init__("That video has changed since. See /video.")
        self.video_id = video_id


def start_video(context: Context, *, script: str = "", topic: str = "", caption: str = "") -> Video:
    """From the user's script, or one that the model writes on their topic. Nothing is ordered yet."""
    _check_caption(context.tenant, caption)
    if not (_speakable(script) or within(topic, MAX_TOPIC)):
        raise InvalidInput("A video needs a script, or a topic to write one about.")
    choices = {
        "look": [[look.id, look.name[:200]] for look in context.heygen.looks()],
        "voice": [[voice.id, voice.name[:200]] for voice in context.heygen.voices()],
    }
    if not choices["look"]:
        raise InvalidInput("This HeyGen account has no look that is ready to render. Make one at heygen.com.")
    if not script.strip():
        task = "Write what they will say to the camera in a short video on the topic. Spoken words only."
        script = write(
            context, {"task": task, "topic": topic}, rules=usual_rules(context), limit=WRITTEN_SCRIPT, users_own=topic
        )
    video = Video(chat_id=context.chat_id, script=script.strip(), caption=caption, choices=choices)
    video.author = current_actor().member
    video.look_id, video.look_name = choices["look"][0]
    last = Video.objects.for_chat(context.chat_id).exclude(confirmed_at=None).last()
    if last and [last.look_id, last.look_name] in choices["look"]:
        video.look_id, video.look_name = last.look_id, last.look_name
        video.voice_id, video.voice_name = last.voice_id, last.voice_name
    video.save()
    return video


def find_choice(video: Video, option: Option, wanted: str) -> int:
    """The position of a look or a voice, given its id or its name."""
    for index, (choice_id, name) in enumerate(video.choices[option]):
        if wanted == choice_id or wanted.lower() in (name.lower(), name.split(",")[0].lower()):
            return index
    on_offer = "; ".join(f"{name} ({choice_id})" for choice_id, name in video.choices[option][:10])
    raise InvalidInput(f"HeyGen offers no {option} “{wanted}”. It has: {on_offer}.")


def choose(chat_id: int, video_id: int, revision: int | None, *, option: Option, index: int) -> None:
    with _unconfirmed(chat_id, video_id, revision) as video:
        if not 0 <= index < len(video.choices[option]):
            raise InvalidInput(f"That {option} is not on offer.")
        setattr(video, f"{option}_id", video.choices[option][index][0])
        setattr(video, f"{option}_name", video.choices[option][index][1])


def set_script(chat_id: int, video_id: int, revision: int, *, text: str) -> None:
    with _unconfirmed(chat_id, video_id, revision) as video:
        _reword(video, script=_speakable(text) or video.script, caption=video.caption)


def set_caption(tenant: Tenant, video_id: int, revision: int, *, text: str) -> None:
    _check_caption(tenant, text)
    with _unconfirmed(tenant.chat_id, video_id, revision) as video:
        _reword(video, script=video.script, caption=text)


def undo_words(chat_id: int, video_id: int, revision: int) -> None:
    """Go back to the script and post text before the last change. The present ones come round again last."""
    with _unconfirmed(chat_id, video_id, revision) as video:
        video.earlier_words.insert(0, [video.script, video.caption])
        video.script, video.caption = video.earlier_words.pop()


def discard(chat_id: int, video_id: int, revision: int) -> None:
    with _unconfirmed(chat_id, video_id, revision) as video:
        video.status, video.error = Video.Status.FAILED, Video.DISCARDED


def confirm(tenant: Tenant, video_id: int, revision: int | None, *, publish_at: datetime | None = None) -> None:
    """The user agrees to pay for one render."""
    with _unconfirmed(tenant.chat_id, video_id, revision) as video:
        video.status = Video.Status.GENERATING
        video.confirmed_at = video.next_check_at = timezone.now()
        video.publish_at = publish_at
        video.accounts = [connection.pk for connection in Accounts(tenant).default]


def reopen(chat_id: int, video_id: int, revision: int) -> int:
    """Go back from failed to a script, which has to be confirmed again. Returns the id of the video that has it.

    That is a copy if this one may have been paid for, so that its render can still be found.
    """
    with _changing(chat_id, video_id, revision, Video.Status.FAILED) as video:
        if video.may_be_ordered or video.heygen_id:
            copy = Video(chat_id=chat_id, author=video.author)
            for name in _AS_WRITTEN:
                setattr(copy, name, getattr(video, name))
            copy.save()
            return copy.pk
        video.status, video.error = Video.Status.SCRIPT, ""
        return video.pk


def check_again(chat_id: int, video_id: int, revision: int) -> None:
    """Ask HeyGen once more for a render that was given up on. Nothing is ordered, and it arrives unscheduled."""
    with _changing(chat_id, video_id, revision, Video.Status.FAILED) as video:
        if not video.heygen_id:
            raise InvalidInput("HeyGen never confirmed that order. Look at heygen.com.")
        video.status, video.error, video.next_check_at = Video.Status.GENERATING, "", timezone.now()
        video.publish_at = None


def _check_caption(tenant: Tenant, text: str) -> None:
    """By the rules of the accounts that it will be for, so that a render is not paid for in vain."""
    check_storable([text])
    accounts = Accounts(tenant)
    written = [Piece(text, [Media(kind=Media.Kind.VIDEO)])]
    check_variants(variants_for(Draft(chat=tenant), written, accounts.default or [stand_in_for(tenant)], accounts))


def _reword(video: Video, *, script: str, caption: str) -> None:
    if (script, caption) != (video.script, video.caption):
        video.earlier_words.append([video.script, video.caption])
        video.script, video.caption, video.author = script, caption, current_actor().member


def _speakable(script: str) -> str:
    """A character that is a whole syllable takes about three times as long to say as a letter."""
    script = within(script, MAX_SCRIPT)
    length = sum(3 if east_asian_width(character) == "W" else 1 for character in script)
    if length > MAX_SCRIPT:
        raise InvalidInput(f"That is too long to say in two minutes. Cut it to {100 * MAX_SCRIPT // length}%.")
    return script


def _unconfirmed(chat_id: int, video_id: int, revision: int | None) -> AbstractContextManager[Video]:
    return _changing(chat_id, video_id, revision, Video.Status.SCRIPT)


@contextmanager
def _changing(chat_id: int, video_id: int, revision: int | None, status: Video.Status) -> Iterator[Video]:
    with transaction.atomic():
        video = Video.objects.for_chat(chat_id).select_for_update().get(pk=video_id)
        if video.status != status or revision not in (None, video.revision):
            raise StaleVideo(video.pk)
        yield video
        video.revision += 1
        video.save()
        outdate_cards(chat_id, video=video)
