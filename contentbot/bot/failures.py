"""What the user is told when a handler or a job fails."""

import logging

from django.core.exceptions import ObjectDoesNotExist

from contentbot.bot.chat import Chat
from publishing.drafts.selection import Stale
from publishing.videos.scripts import StaleVideo
from tenants.clients.errors import NeedsUser, ServiceError
from tenants.context import Stopped
from tenants.errors import InvalidInput
from tenants.keys.encryption import CannotDecrypt

logger = logging.getLogger(__name__)


def explain(chat: Chat, error: Exception) -> None:
    if isinstance(error, Stale | StaleVideo | ObjectDoesNotExist):
        # No answer to the open question could ever succeed.
        chat.close_question()
    if isinstance(error, Stale):
        chat.toast = "stale"
        chat.show("draft", draft_id=error.draft_id, news="stale")
    elif isinstance(error, StaleVideo):
        chat.toast = "stale"
        chat.show("video", video_id=error.video_id, news="stale")
    elif isinstance(error, ObjectDoesNotExist):
        chat.say("gone")
    elif isinstance(error, Stopped):
        chat.say("disabled")
    elif isinstance(error, InvalidInput | ServiceError | CannotDecrypt):
        kind = {"needs_keys": isinstance(error, NeedsUser), "is_final": isinstance(error, InvalidInput)}
        chat.say("error", message=str(error), is_asking=bool(chat.question), **kind)
    else:
        logger.error("chat=%s could not be served", chat.id, exc_info=error)
        chat.say("crashed")
