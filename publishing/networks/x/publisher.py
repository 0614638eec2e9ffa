"""Publishing to X, a part at a time. X has no way to send once, so a lost answer is looked for on the timeline."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import IO, Any

from django.utils.functional import cached_property

from publishing.models import Attempt, Draft, Hold, Media
from publishing.networks.base import MentionPage, NotFound, Posted, Publisher, Thread, Uploaded
from publishing.networks.x.mentions import read_mentions
from publishing.networks.x.rules import has_link, is_summoned
from publishing.networks.x.timeline import search_timeline
from tenants.clients.errors import Refused
from tenants.clients.x.client import XClient
from twitter.sources.x.handles import link_in, post_url


def posted(handle: str, post_id: int) -> Posted:
    return Posted(str(post_id), post_url(handle, post_id))


class XPublisher(Publisher):
    @cached_property
    def _x(self) -> XClient:
        return self.context.x_with(self.secrets, x_user_id=self.connection.x_user_id)

    def check(self) -> None:
        self._x.me()

    def own_posts(self, most: int) -> list[str]:
        page = self._x.timeline(int(self.connection.remote_id), size=most, exclude=("replies", "retweets"))
        return [post.text for post in page.posts if not post.is_repost]

    def check_source(self, draft: Draft) -> Hold.Reason | None:
        if not draft.source_version:
            return None
        try:
            source = self._x.post(int(draft.source_version))
        except Refused:
            return Hold.Reason.SOURCE_DELETED
        return None if str(source.latest_id) == draft.source_version else Hold.Reason.SOURCE_EDITED

    def upload(self, media: Media, file: IO[bytes], on_progress: Callable[[], object]) -> Uploaded:
        uploads = self._x.uploads
        if media.kind == Media.Kind.IMAGE:
            uploaded = uploads.image(file, mime=media.mime)
        else:
            category = f"tweet_{media.kind}"
            uploaded = uploads.in_chunks(
                file, mime=media.mime, size=media.size, category=category, on_progress=on_progress
            )
        if media.alt_text:
            uploads.describe(uploaded.id, media.alt_text)
        return Uploaded(uploaded.id, uploaded.expires_at)

    def plan(self, attempt: Attempt, thread: Thread) -> None:
        clock, reply_to = self._x.read_clock(), None
        if thread.parent:
            reply_to = int(thread.parent.id)
        elif thread.reply_url:
            reply_to = link_in(thread.reply_url).id
        attempt.plan = {
            "handle": self.connection.handle,
            # What X's own clock said just before the attempt.
            "not_before": clock and clock.isoformat(),
            "reply_to": reply_to,
            "quote": int(thread.draft.source_version) if thread.quote_url and thread.draft.source_version else None,
            "made_with_ai": any(item.is_generated for item in thread.parts[0].media),
            "is_summoned": bool(thread.reply_url) and is_summoned(thread.draft, self.connection),
        }

    def send(self, attempt: Attempt) -> list[Posted]:
        fields = {name: attempt.plan[name] for name in ("reply_to", "quote", "made_with_ai", "is_summoned")}
        post_id = self._x.create_post(
            attempt.text, has_link=has_link(attempt.text), media_ids=attempt.media_ids, **fields
        )
        return [posted(attempt.plan["handle"], post_id)]

    def find(self, attempt: Attempt) -> list[Posted] | NotFound:
        # Any account can read a timeline, so one whose keys have gone is looked at with the reader's.
        x = self._x if self.connection.is_connected else self.context.x
        if (post_id := search_timeline(x, attempt)) is None:
            return NotFound.UNSURE
        x.bill_post(post_id, has_link=has_link(attempt.text), is_summoned=attempt.plan["is_summoned"])
        return [posted(attempt.plan["handle"], post_id)]

    def delete(self, post: Posted) -> None:
        self._x.delete_post(int(post.id))

    def numbers(self, posts: Sequence[Posted]) -> dict[str, dict[str, int]]:
        return {str(post.first_id): post.metrics for post in self._x.posts([int(post.id) for post in posts])}

    def mentions(self, cursor: Mapping[str, Any], *, since: datetime, most: int) -> MentionPage:
        return read_mentions(self._x, int(self.connection.remote_id), cursor, since=since, most=most)
