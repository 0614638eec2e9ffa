"""Creating and deleting statuses."""

import re
import time

import regex

from ..wire import Refusal, Response, json_response
from .call import Call, invalid, not_found
from .instance import LINK_LENGTH
from .models import Attachment, Post, User
from .world import VISIBILITIES

_LINK = re.compile(r"https?://(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?:[/?]\S*[^\s.,;:!?)]|/)?", re.IGNORECASE)
_MENTION = re.compile(r"(?<![=/\w])@([a-z0-9_]+(?:[.-]+[a-z0-9_]+)*)(@\w+(?:[.-]+\w+)*(?::\d+)?)?", re.IGNORECASE)
_UNATTACHED_SECONDS = 86400


def create(call: Call) -> Response:
    world, fields = call.world, call.fields
    # The real one, too, looks at these before it looks at the key.
    parent = call.post(fields["in_reply_to_id"]) if fields.get("in_reply_to_id") else None
    quoted = _quoted(call)
    key = call.user.id, "" if world.ignores_keys else call.request.headers.get("idempotency-key", "")
    if key in world.keys and time.time() < world.keys[key][1] + world.key_seconds:
        return _repeat(call, world.keys[key][0])

    text, warning, media = fields.get("status") or "", fields.get("spoiler_text") or "", _media(call)
    visibility = fields.get("visibility") or call.user.usual_visibility
    if not text.strip() and not media:
        raise invalid("Validation failed: Text can't be blank")
    if _length(warning + text) > world.max_characters:
        raise invalid(f"Validation failed: Text character limit of {world.max_characters} exceeded")
    if visibility not in VISIBILITIES:
        raise invalid(f"'{visibility}' is not a valid visibility")
    alts = [each.description for each in media]
    post = world.post(call.user, text, parent, quoted, warning, alts, visibility=visibility)
    post.media, post.mentions, post.sensitive = media, _mentioned(call, text), bool(fields.get("sensitive"))
    post.language = fields.get("language") or call.user.language or "en"
    if post.mentions and world.takes_mentions_for_spam:
        world.delete(post)
        return json_response(call.views.status(post))
    for attachment in media:
        attachment.is_attached = True
    if key[1]:
        world.keys[key] = post, time.time()
    return json_response(call.views.status(post))


def delete(call: Call) -> Response:
    post = call.post(call.path_id)
    if post.author is not call.user or not call.world.can_delete:
        raise not_found()
    call.world.delete(post)
    for file in post.media if call.flag("delete_media") else ():
        call.world.attachments.pop(file.id, None)
    return json_response(call.views.status(post) | {"text": post.text})


def _repeat(call: Call, first: Post) -> Response:
    if first.deleted:
        raise not_found()
    if call.world.repeat_gives_500:
        raise Refusal(500, {"error": "Internal Server Error"})
    return json_response(call.views.status(first))


def _quoted(call: Call) -> Post | None:
    """A server from before quotes ignores the field."""
    if not (call.has_quotes and call.fields.get("quoted_status_id")):
        return None
    quoted = call.post(call.fields["quoted_status_id"])
    if quoted.author is not call.user and (quoted.quote_approval == "denied" or not quoted.is_visible):
        raise not_found()
    return quoted


def _media(call: Call) -> tuple[Attachment, ...]:
    ids = [str(each) for each in call.fields.get("media_ids") or ()]
    if len(ids) > call.world.max_attachments:
        raise invalid(f"Cannot attach more than {call.world.max_attachments} files")
    media = []
    for media_id in ids:
        file = call.world.attachments.get(int(media_id)) if media_id.isdecimal() else None
        is_kept = file and not file.is_attached and time.time() < file.uploaded_at + _UNATTACHED_SECONDS
        if not (file and is_kept and file.owner is call.user):
            raise invalid(f"Media {media_id} not found or already attached to another post")
        if file.polls_left or file.is_broken:
            raise invalid("Cannot attach files that have not finished processing. Try again in a moment!")
        media.append(file)
    if len(media) > 1 and any(file.kind == "video" for file in media):
        raise invalid("Cannot attach a video to a post that already contains images")
    return tuple(media)


def _length(text: str) -> int:
    return len(regex.findall(r"\X", _MENTION.sub(r"@\1", _LINK.sub("x" * LINK_LENGTH, text))))


def _mentioned(call: Call, text: str) -> tuple[User, ...]:
    """A name with no domain is the local user's."""
    found = (call.world.find(mention[0]) for mention in _MENTION.finditer(text))
    return tuple(dict.fromkeys(filter(None, found)))
