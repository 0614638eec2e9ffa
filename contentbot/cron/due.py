"""Publishing at the due second. The cycle is this loop's safety net."""

from contextlib import suppress

from django.db.models import Q
from django.utils import timezone

from publishing.media.uploading import upload_ahead
from publishing.models import Draft
from publishing.posting import publish
from tenants.clients.errors import ServiceError
from tenants.context import open_context

# Long enough to upload the largest video on a slow line.
PUBLISH_SECONDS = 1800
AT_ONCE = 500

DraftKey = tuple[int, int]


def due_drafts() -> list[DraftKey]:
    now = timezone.now()
    return _of_working_users(Q(due_at__lte=now) & (Q(backoff_until=None) | Q(backoff_until__lte=now)), order="due_at")


def due_uploads() -> list[DraftKey]:
    return _of_working_users(Q(upload_at__lte=timezone.now()), order="upload_at")


def publish_draft(key: DraftKey) -> None:
    # By the time that a ServiceError arrives here, the draft has been postponed or held.
    with open_context(key[0], seconds=PUBLISH_SECONDS) as context, suppress(ServiceError):
        publish(context, key[1])


def upload_draft(key: DraftKey) -> None:
    with open_context(key[0], seconds=PUBLISH_SECONDS) as context, suppress(ServiceError):
        upload_ahead(context, key[1])


def _of_working_users(condition: Q, *, order: str) -> list[DraftKey]:
    drafts = Draft.unscoped.filter(condition, chat__is_active=True, chat__paused_at=None, chat__blocked_at=None)
    return list(drafts.order_by(order, "pk").values_list("chat_id", "pk")[:AT_ONCE])
