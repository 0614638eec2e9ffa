"""Test posts to one account: publishing them as any draft is, looking for them, and taking them down."""

import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from time import sleep

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from PIL import Image

from contentbot.ops.doctor.findings import Finding, failed, ok
from publishing.delivery.attempts import record_posts
from publishing.delivery.posting import publish
from publishing.delivery.states import open_attempt, open_hold, withdraw
from publishing.delivery.takedown import can_take_down, take_down
from publishing.drafts.edit import create_draft
from publishing.drafts.selection import locked
from publishing.media.attaching import put_on, stored
from publishing.media.uploading import to_send
from publishing.models import Attempt, Delivery, Draft, Media
from publishing.networks import publisher_of, rules_of
from publishing.networks.base import NotFound
from publishing.schedule.scheduling import schedule
from tenants.clients.errors import OutcomeUnknown, ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.keys.encryption import CannotDecrypt
from tenants.models import Connection

THREAD = ("A test of my posting setup, soon to be deleted.", "The second part of the test.")
_ALT_TEXT = "A plain teal rectangle."
_LOOK_SECONDS = 3


class NotPublished(Exception):
    pass


FAILURES = (NotPublished, ServiceError, InvalidInput, CannotDecrypt)


def price_of(connection: Connection, text: str, *, with_picture: bool = False) -> Decimal:
    """Price one test post: sending it, reading it back and deleting it."""
    rules = rules_of(connection)
    media = [Media(kind=Media.Kind.IMAGE, alt_text=_ALT_TEXT)] if with_picture else []
    return rules.price(text, media) + rules.numbers_price() + rules.delete_price()


def patience() -> timedelta:
    """Say how long publishing looks for a post whose answer was lost, before it asks the user."""
    return timedelta(seconds=settings.ATTEMPT_SECONDS + settings.LOOK_AGAIN_SECONDS)


class Trial:
    """Whatever happens to it, call `clean_up`."""

    def __init__(self, context: Context, connection: Connection) -> None:
        self.context = context
        self.connection = connection
        self.publisher = publisher_of(context, connection)
        self.subject = str(connection)
        # In every post, since X refuses a text that it has seen lately.
        self.tag = secrets.token_hex(4)
        self._begun: list[Delivery] = []

    def post(self, texts: Sequence[str], *, with_picture: bool = False) -> Delivery:
        """Return its delivery once all of it is out."""
        tenant = self.context.tenant
        with transaction.atomic():
            draft = create_draft(tenant, [f"[{self.tag}] {text}" for text in texts], accounts=[self.connection.pk])
        self._begun.append(draft.deliveries.get())
        if with_picture:
            _add_picture(draft)
        schedule(tenant, draft.pk, draft.revision)
        return self._see_through(self._begun[-1].pk)

    def attempts_at(self, delivery: Delivery) -> list[Attempt]:
        """Return the writes that made its posts, in order."""
        sent = Attempt.objects.for_chat(delivery.chat_id).filter(part__delivery=delivery, outcome=Attempt.Outcome.SENT)
        return list(sent.order_by("part__position"))

    def wait_to_find(self, delivery: Delivery) -> int | None:
        """Look for each write as if its answer had been lost. Return the seconds waited, or None if one never shows."""
        started, waited = timezone.now(), timedelta()
        for attempt in self.attempts_at(delivery):
            while isinstance(self.publisher.find(attempt), NotFound):
                if waited > patience():
                    return None
                sleep(_LOOK_SECONDS)
                waited = timezone.now() - started
        return round(waited.total_seconds())

    def clean_up(self) -> Iterator[Finding]:
        """Stop and delete all that was begun, and name whatever is left."""
        for delivery in self._begun:
            with locked(self.context.chat_id, delivery.number) as selection:
                for unfinished in selection.unfinished:
                    withdraw(unfinished, Draft.Status.DELETED)
        for delivery in reversed(self._begun):
            yield from self._delete(delivery.pk)

    def _see_through(self, delivery_id: int) -> Delivery:
        give_up_at = timezone.now() + 2 * patience()
        while True:
            with suppress(OutcomeUnknown):
                # A running `serve` may take the delivery first.
                publish(self.context, delivery_id)
            delivery = to_send(self.context.chat_id, delivery_id)
            if delivery.status == Draft.Status.PUBLISHED:
                return delivery
            if hold := open_hold(delivery):
                raise NotPublished(hold.in_words)
            if not (delivery.claim or open_attempt(delivery)) or timezone.now() > give_up_at:
                raise NotPublished(delivery.last_error or "It was stopped before it was all out.")
            sleep(_LOOK_SECONDS)

    def _delete(self, delivery_id: int) -> Iterator[Finding]:
        chat_id, reason = self.context.chat_id, ""
        with suppress(*FAILURES):
            attempt = open_attempt(to_send(chat_id, delivery_id))
            if attempt and not isinstance(found := self.publisher.find(attempt), NotFound):
                record_posts(attempt, found)
        try:
            if can_take_down(delivery := to_send(chat_id, delivery_id)):
                take_down(self.context, delivery.number)
        except FAILURES as error:
            reason = str(error)
        delivery = to_send(chat_id, delivery_id)
        if left := [part.url for part in delivery.live_parts]:
            yield failed(self.subject, f"Could not delete {' and '.join(left)} {reason}", fix="Delete that by hand.")
        elif deleted := sum(part.is_sent for part in delivery.parts.all()):
            yield ok(self.subject, f"Deleted {'the post' if deleted == 1 else f'{deleted} posts'}.")
        if open_attempt(delivery):
            fix = f"Look for “{self.tag}” at {rules_of(self.connection).profile_url()} and delete it by hand."
            yield failed(self.subject, "One post was never confirmed, so it may be up.", fix=fix)


def _add_picture(draft: Draft) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Image.new("RGB", (640, 360), "teal").save(path := Path(folder, "test.jpg"))
        with stored(draft.chat_id, path) as (media, _):
            media.alt_text = _ALT_TEXT
            put_on(draft.parts.all()[0], [media])
