from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from contentbot.management import base
from publishing.accounts.addressing import find_account
from publishing.drafts.checks import check_storable, check_variants
from publishing.drafts.edit import create_draft, split_draft, to_split
from publishing.drafts.selection import find
from publishing.drafts.subjects import find_subject
from publishing.media.attaching import put_on, set_alt_text, stored
from publishing.models import Media
from publishing.reviews.reviewing import schedule_or_submit
from publishing.schedule.pricing import price_of
from publishing.schedule.times import parse_when
from tenants.context import open_context
from tenants.errors import InvalidInput
from tenants.outbox import notify
from twitter.sources.x.handles import link_in


class Command(base.Command):
    help = "Save a draft. With --at it is scheduled or, for a team, sent for review. This does not itself publish."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chat_id", type=base.chat_id, metavar="CHAT_ID")
        parser.add_argument("--text", action="append", required=True, help="one for each part of a thread")
        parser.add_argument("--media", action="append", default=[], metavar="FILE", help="goes on the first part")
        parser.add_argument(
            "--alt", action="append", default=[], metavar="TEXT", help="alt text, in the order of --media"
        )
        parser.add_argument("--quote", metavar="URL", help="the post that this is about")
        parser.add_argument("--at", metavar="WHEN", help="now, ISO 8601, or the user's local time")
        parser.add_argument(
            "--to",
            action="append",
            default=[],
            metavar="NETWORK[:HANDLE]",
            help="by default, the user's usual accounts",
        )

    def handle(
        self,
        *,
        chat_id: int,
        text: list[str],
        media: list[str],
        alt: list[str],
        quote: str | None,
        at: str | None,
        to: Sequence[str] = (),
        **_: Any,
    ) -> None:
        check_storable(text)
        if len(alt) > len(media):
            raise InvalidInput("There are more --alt texts than --media files.")
        with open_context(chat_id) as context, ExitStack() as files:
            user = context.tenant
            accounts = sorted({find_account(user, name).pk for name in to})
            when = None if at is None else parse_when(at, zone=user.zone, now=timezone.now())
            subject = find_subject(context, link_in(quote)) if quote else None
            attached = [self._store(files, chat_id, Path(name)) for name in media]
            with transaction.atomic():
                draft = create_draft(user, text, subject=subject, accounts=accounts)
                put_on(draft.parts.all()[0], attached)
                for item, description in zip(attached, alt, strict=False):
                    set_alt_text(chat_id, draft.pk, draft.revision, media_id=item.pk, text=description)
                    draft.refresh_from_db()
                if to and to_split(find(chat_id, draft.pk)):
                    split_draft(user, draft.pk, draft.revision)
                    draft.refresh_from_db()
                check_variants(find(chat_id, draft.pk).still_to_go())
                if when:
                    schedule_or_submit(user, draft.pk, draft.revision, at=when.at)
                if when and user.is_team:
                    notify(chat_id, "draft", draft_id=draft.pk, news="review")

        variants = find(chat_id, draft.pk).still_to_go()
        state = f"scheduled for {when.at.astimezone(user.zone):%Y-%m-%d %H:%M %Z}" if when else "saved, not scheduled"
        if when and user.is_team:
            state = f"waiting for an approver, and will then be {state}"
        self.stdout.write(f"{draft} is {state}. Publishing it costs about ${price_of(variants)}.")
        if len(variants) > 1 or to:
            for variant in variants:
                count = len(variant.pieces)
                self.stdout.write(f"{variant.connection}: {count} part{pluralize(count)}, ${variant.price}.")
        for warning in {variant.warning for variant in variants} - {""}:
            self.stdout.write(f"Warning: {warning}")
        if when and when.notice:
            self.stdout.write(when.notice)
        self.warn_if_stopped(user)
        if any(variant.is_repeat for variant in variants):
            self.stdout.write("Warning: this text has already been posted, so X may refuse it as a duplicate.")

    def _store(self, files: ExitStack, chat_id: int, path: Path) -> Media:
        if not path.is_file():
            raise InvalidInput(f"{path}: there is no such file.")
        try:
            media, note = files.enter_context(stored(chat_id, path))
        except (InvalidInput, PermissionError) as error:
            raise InvalidInput(f"{path.name}: {error}") from None
        if note:
            self.stdout.write(f"{path.name}: {note}")
        return media
