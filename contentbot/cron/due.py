"""Publishing at the due second. The cycle is this loop's safety net."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from contentbot.bot.inbox.listening import Listener
from publishing.delivery.lines import Due, publish_each
from publishing.media.uploading import upload_ahead
from publishing.models import Delivery, Hold, Media, Review
from tenants.clients.errors import ServiceError
from tenants.context import open_context
from tenants.models.tenant import is_working

# Long enough to upload the largest video on a slow line.
PUBLISH_SECONDS = 1800
AT_ONCE = 500
_HAS_MEDIA = Exists(Media.unscoped.filter(part__delivery=OuterRef("pk")))


class Line(NamedTuple):
    """An account's deliveries go out in order, so they cannot crowd out another's. Text never waits for an upload."""

    chat_id: int
    has_media: bool
    connection_id: int


def is_any_due() -> bool:
    """A glance, for an idle server. It may say yes to what then turns out to be waiting for something else."""
    return Delivery.unscoped.filter(due_at__lte=timezone.now()).exists()


def due_lines(*networks: str) -> list[Line]:
    now = timezone.now()
    due = _of_working_users().filter(_is_due(now), connection__network__in=networks)
    lines = due.values("chat_id", "connection_id", has_media=_HAS_MEDIA).annotate(since=Min("due_at"))
    first = lines.order_by("since", "connection_id")[:AT_ONCE]
    return [Line(line["chat_id"], line["has_media"], line["connection_id"]) for line in first]


def publish_line(line: Line) -> None:
    listener, look = Listener(line.chat_id), partial(_due_in, line)
    if not (found := look()) or listener.should_stop():
        return
    # By the time that a ServiceError arrives here, the draft has been postponed or held.
    with open_context(line.chat_id, seconds=PUBLISH_SECONDS) as context, suppress(ServiceError):
        account = context.accounts_at_start.get(line.connection_id)
        publish_each(context, found, look_again=look, should_stop=listener.should_stop, just_read=account)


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


def _due_in(line: Line) -> list[Due]:
    """Nothing while another process is sending one of them, since the next must not overtake it."""
    now = timezone.now()
    deliveries = Delivery.objects.for_chat(line.chat_id).filter(
        _HAS_MEDIA if line.has_media else ~_HAS_MEDIA,
        _is_due(now) | Q(claim__isnull=False, due_at__gt=now),
        connection=line.connection_id,
    )
    rows = list(deliveries.order_by("scheduled_at", "pk").values_list("pk", "price", "due_at"))
    if any(due_at and due_at > now for _, _, due_at in rows):
        return []
    return [Due(pk, line.connection_id, price > 0) for pk, price, _ in rows]


def _is_due(now: datetime) -> Q:
    return Q(Q(backoff_until=None) | Q(backoff_until__lte=now), due_at__lte=now)


def _of_working_users() -> QuerySet[Delivery]:
    return Delivery.unscoped.filter(is_working("chat__"))
