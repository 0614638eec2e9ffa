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
from publishing.attempts import record_posts
from publishing.drafts import create_draft
from publishing.media.attaching import put_on, stored
from publishing.models import Attempt, Draft, Media
from publishing.networks import publisher_of, rules_of
from publishing.networks.base import NotFound
from publishing.posting import publish
from publishing.scheduling import schedule
from publishing.states import find_draft, locked, mark_deleted, open_attempt, open_hold
from publishing.takedown import can_take_down, take_down
from tenants.clients.errors import OutcomeUnknown, ServiceError
from tenants.context import Context
from tenants.encryption import CannotDecrypt
from tenants.errors import InvalidInput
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
        self._draft_ids: list[int] = []

    def post(self, texts: Sequence[str], *, with_picture: bool = False) -> Draft:
        """Return the draft once all of it is out."""
        tenant = self.context.tenant
        with transaction.atomic():
            draft = create_draft(tenant, [f"[{self.tag}] {text}" for text in texts], accounts=[self.connection.pk])
        self._draft_ids.append(draft.pk)
        if with_picture:
            _add_picture(draft)
        schedule(tenant, draft.pk, draft.revision)
        return self._see_through(draft.pk)

    def attempts_at(self, draft: Draft) -> list[Attempt]:
        """Return the writes that made its posts, in order."""
        sent = Attempt.objects.for_chat(draft.chat_id).filter(part__draft=draft, outcome=Attempt.Outcome.SENT)
        return list(sent.order_by("part__position"))

    def wait_to_find(self, draft: Draft) -> int | None:
        """Look for each write as if its answer had been lost. Return the seconds waited, or None if one never shows."""
        started, waited = timezone.now(), timedelta()
        for attempt in self.attempts_at(draft):
            while isinstance(self.publisher.find(attempt), NotFound):
                if waited > patience():
                    return None
                sleep(_LOOK_SECONDS)
                waited = timezone.now() - started
        return round(waited.total_seconds())

    def clean_up(self) -> Iterator[Finding]:
        """Stop and delete all that was begun, and name whatever is left."""
        for draft_id in self._draft_ids:
            with locked(self.context.chat_id, draft_id) as draft:
                if draft.status not in Draft.FINISHED:
                    mark_deleted(draft)
        for draft_id in reversed(self._draft_ids):
            yield from self._delete(draft_id)

    def _see_through(self, draft_id: int) -> Draft:
        give_up_at = timezone.now() + 2 * patience()
        while True:
            with suppress(OutcomeUnknown):
                # A running `serve` may take the draft first.
                publish(self.context, draft_id)
            draft = find_draft(self.context.chat_id, draft_id)
            if draft.status == Draft.Status.PUBLISHED:
                return draft
            if hold := open_hold(draft):
                raise NotPublished(f"{hold}. {hold.detail}".strip())
            if not (draft.claim or open_attempt(draft)) or timezone.now() > give_up_at:
                raise NotPublished(draft.last_error or "It was stopped before it was all out.")
            sleep(_LOOK_SECONDS)

    def _delete(self, draft_id: int) -> Iterator[Finding]:
        chat_id, reason = self.context.chat_id, ""
        with suppress(*FAILURES):
            attempt = open_attempt(find_draft(chat_id, draft_id))
            if attempt and not isinstance(found := self.publisher.find(attempt), NotFound):
                record_posts(attempt, found)
        try:
            if can_take_down(find_draft(chat_id, draft_id)):
                take_down(self.context, draft_id)
        except FAILURES as error:
            reason = str(error)
        draft = find_draft(chat_id, draft_id)
        if left := [part.url for part in draft.live_parts]:
            yield failed(self.subject, f"Could not delete {' and '.join(left)} {reason}", fix="Delete that by hand.")
        elif deleted := sum(part.is_sent for part in draft.parts.all()):
            yield ok(self.subject, f"Deleted {'the post' if deleted == 1 else f'{deleted} posts'}.")
        if open_attempt(draft):
            fix = f"Look for “{self.tag}” at {rules_of(self.connection).profile_url()} and delete it by hand."
            yield failed(self.subject, "One post was never confirmed, so it may be up.", fix=fix)


def _add_picture(draft: Draft) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Image.new("RGB", (640, 360), "teal").save(path := Path(folder, "test.jpg"))
        with stored(draft.chat_id, path) as (media, _):
            media.alt_text = _ALT_TEXT
            put_on(draft.parts.all()[0], [media])
