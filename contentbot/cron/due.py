"""Publishing at the due second. The cycle is this loop's safety net."""

from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from contentbot.bot.inbox.listening import Listener
from publishing.delivery.posting import publish_each
from publishing.media.uploading import upload_ahead
from publishing.models import Delivery, Hold, Media, Review
from tenants.clients.errors import ServiceError
from tenants.context import open_context
from tenants.models.tenant import is_working

# Long enough to upload the largest video on a slow line.
PUBLISH_SECONDS = 1800
AT_ONCE = 500


class Line(NamedTuple):
    """An account's deliveries go out in order, so they cannot crowd out another's. Text never waits for an upload."""

    chat_id: int
    has_media: bool
    connection_id: int


def due_lines(*networks: str) -> list[Line]:
    return [
        Line(line["chat_id"], line["has_media"], line["connection_id"]) for line in _lines_due(timezone.now(), networks)
    ]


def publish_line(line: Line) -> None:
    listener = Listener(line.chat_id)
    if listener.should_stop():
        return
    deliveries = _due(timezone.now()).filter(_has_media() if line.has_media else ~_has_media(), chat_id=line.chat_id)
    deliveries = deliveries.filter(connection=line.connection_id)
    # By the time that a ServiceError arrives here, the draft has been postponed or held.
    with open_context(line.chat_id, seconds=PUBLISH_SECONDS) as context, suppress(ServiceError):
        publish_each(context, deliveries, should_stop=listener.should_stop)


def hear_out_if_due(chat_id: int) -> None:
    """Before a cycle that will publish, handle what its user has said."""
    if Delivery.objects.for_chat(chat_id).filter(due_at__lte=timezone.now()).exists():
        Listener(chat_id).should_stop()


def chats_to_remind() -> list[int]:
    holds = Hold.unscoped.filter(is_working("chat__"), resolved_at=None, remind_at__lte=timezone.now())
    return list(holds.values_list("chat_id", flat=True).distinct()[:AT_ONCE])


def chats_to_chase() -> list[int]:
    reviews = Review.unscoped.filter(is_working("chat__"), chase_at__lte=timezone.now())
    return list(reviews.values_list("chat_id", flat=True).distinct()[:AT_ONCE])


def due_uploads() -> list[tuple[int, int]]:
    deliveries = _of_working_users().filter(upload_at__lte=timezone.now()).order_by("upload_at")
    return list(deliveries.values_list("chat_id", "pk")[:AT_ONCE])


def upload_draft(key: tuple[int, int]) -> None:
    chat_id, delivery_id = key
    with open_context(chat_id, seconds=PUBLISH_SECONDS) as context, suppress(ServiceError):
        upload_ahead(context, delivery_id)


def _lines_due(now: datetime, networks: tuple[str, ...]) -> list[Any]:
    due = _due(now).filter(connection__network__in=networks)
    lines = due.values("chat_id", "connection_id", has_media=_has_media()).annotate(since=Min("due_at"))
    return list(lines.order_by("since")[:AT_ONCE])


def _due(now: datetime) -> QuerySet[Delivery]:
    return _of_working_users().filter(Q(backoff_until=None) | Q(backoff_until__lte=now), due_at__lte=now)


def _has_media() -> Exists:
    return Exists(Media.unscoped.filter(part__delivery=OuterRef("pk")))


def _of_working_users() -> QuerySet[Delivery]:
    return Delivery.unscoped.filter(is_working("chat__"))
