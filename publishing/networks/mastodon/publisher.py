"""Posting as one Mastodon account.

Every post has an idempotency key, but some servers ignore keys and some answer a repeat with a 500. So doubt is
settled by reading back, and a post that is not there is sent again unasked only while its key is sure to guard it.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import IO, Any

from django.utils import timezone
from django.utils.functional import cached_property

from publishing.models import Attempt, Draft, Hold, Media
from publishing.networks.base import MentionPage, NotFound, Posted, Publisher, Thread, Uploaded
from publishing.networks.mastodon.local_ids import local_id
from publishing.networks.mastodon.mentions import MENTION_KINDS, fetch_notifications
from publishing.networks.mastodon.plans import Approved, Key, Plan
from publishing.networks.mastodon.reading_back import Anchor, is_same, posts_since, read_anchor
from publishing.networks.mastodon.rules import VISIBILITIES
from publishing.networks.mastodon.sources import change_in
from publishing.networks.mastodon.text import without_bare_mentions
from publishing.networks.notifications import read_back
from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError, TryLater
from tenants.clients.mastodon.client import MastodonClient
from tenants.clients.mastodon.objects import Account, Instance, Status
from twitter.articles.links import latest_posts
from twitter.sources.text import web_link

_UPLOAD_LIFE = timedelta(hours=23)
_MAX_RESENDS = 3
_TRIES_FOR_A_QUOTE = 2
_REPEAT_REFUSED = "It may have gone out and been deleted since."


class MastodonPublisher(Publisher):
    looks_at_once = True

    @cached_property
    def _client(self) -> MastodonClient:
        return MastodonClient(self.context.web(), self.connection.server, self.secrets["ACCESS_TOKEN"])

    @cached_property
    def _instance(self) -> Instance:
        return Instance.model_validate(self.connection.limits)

    def check(self) -> None:
        self._client.me()

    def own_posts(self, most: int) -> list[str]:
        return latest_posts(self.context, self.connection)[:most]

    def read_limits(self) -> dict[str, Any]:
        return limits_of(self._client.instance(), self._client.me())

    def check_source(self, draft: Draft) -> Hold.Reason | None:
        known = local_id(self.connection, draft.source_url)
        return change_in(self._client.status(known), draft) if known else None

    def upload(self, media: Media, file: IO[bytes], on_progress: Callable[[], object]) -> Uploaded:
        media_id = self._client.upload(
            file.read(),
            mime=media.mime,
            description=media.alt_text,
            deadline=self.context.deadline,
            on_progress=on_progress,
        )
        return Uploaded(media_id, timezone.now() + _UPLOAD_LIFE)

    def plan(self, attempt: Attempt, thread: Thread) -> None:
        approved = Approved(
            text=attempt.text,
            media_ids=attempt.media_ids,
            options=thread.options,
            parent_id=thread.parent.id if thread.parent else None,
            quote_url=thread.quote_url,
            reply_url=thread.reply_url,
        )
        plan = _carried_on(thread.earlier, approved) or self._new_plan(approved, thread)
        attempt.plan = plan.model_dump(mode="json")

    def send(self, attempt: Attempt) -> list[Posted]:
        plan = Plan.model_validate(attempt.plan)
        if plan.key.doubts and not plan.key.is_fresh:
            raise OutcomeUnknown("It has waited too long to be sent again safely.")
        options, media_ids = plan.approved.options, plan.approved.media_ids
        try:
            status = self._client.create(
                plan.text,
                key=plan.key.value,
                visibility=VISIBILITIES[options["visibility"]],
                language=options["language"],
                warning=options["warning"],
                media_ids=media_ids,
                reply_to=plan.reply_to,
                quote=plan.quote,
            )
        except Refused as error:
            if plan.key.doubts:
                raise OutcomeUnknown(f"{error} {_REPEAT_REFUSED}") from None
            # The words may be in any language, but they name the file.
            if any(media_id in str(error) for media_id in media_ids):
                raise TryLater(str(error), Reason.UPLOAD_GONE) from None
            if error.reason == Reason.NOT_FOUND and (plan.reply_to or plan.quote):
                raise Refused("The post that it answers or quotes is gone, or is closed to you.") from None
            raise
        if self._was_discarded(status, plan):
            raise OutcomeUnknown(f"{self._client.host} accepted it but did not keep it, as it does with spam.")
        return [_posted(status)]

    def find(self, attempt: Attempt) -> list[Posted] | NotFound:
        plan = Plan.model_validate(attempt.plan)
        others = Attempt.objects.for_chat(attempt.chat_id).filter(connection=self.connection).exclude(part=attempt.part)
        for status in posts_since(self._client, self.connection.remote_id, plan.anchor):
            is_alike = is_same(status, text=plan.text, reply_to=plan.reply_to, media_ids=plan.approved.media_ids)
            if is_alike and not others.filter(remote_id=status.id).exists():
                return [_posted(status)]
        # With a dead login a server lists only what strangers may see.
        self.check()
        is_guarded = self._instance.honours_keys and plan.key.is_fresh
        is_worth_it = plan.key.doubts < _MAX_RESENDS and not attempt.error.endswith(_REPEAT_REFUSED)
        return NotFound.ABSENT if is_guarded and is_worth_it else NotFound.UNSURE

    def delete(self, post: Posted) -> None:
        self._client.delete(post.id)

    def numbers(self, posts: Sequence[Posted]) -> dict[str, dict[str, int]]:
        return {
            status.id: {
                "like_count": status.favourites_count,
                "retweet_count": status.reblogs_count,
                "reply_count": status.replies_count,
                "quote_count": status.quotes_count,
            }
            for post in posts
            if (status := self._client.status(post.id))
        }

    def mentions(self, cursor: Mapping[str, Any], *, since: datetime, most: int) -> MentionPage:
        domain = self.connection.handle.partition("@")[2]
        # Mastodon ignores a kind that it does not have, where other software may refuse the call.
        kinds = MENTION_KINDS if self._instance.is_mastodon or self._instance.has_quotes else ("mention",)
        return read_back(partial(fetch_notifications, self._client, domain, kinds), cursor, since=since)

    def _new_plan(self, approved: Approved, thread: Thread) -> Plan:
        text, reply_to = without_bare_mentions(approved.text), approved.parent_id
        if approved.reply_url:
            if not (answered := self._status_at(approved.reply_url)):
                raise Refused(f"{self._client.host} cannot find the post that it answers.")
            reply_to = answered.id
        quote = self._quotable(thread) if approved.quote_url else None
        if approved.quote_url and not quote:
            text = f"{text} {approved.quote_url}".lstrip()
        # No answer to a post is older than the post.
        anchor = Anchor(ids=[reply_to]) if reply_to and thread.parent else self._anchor()
        return Plan(approved=approved, text=text, reply_to=reply_to, quote=quote, anchor=anchor)

    def _status_at(self, url: str) -> Status | None:
        known = local_id(self.connection, url)
        return self._client.status(known) if known else self._client.resolve(url)

    def _anchor(self) -> Anchor:
        return read_anchor(self._client, self.connection.remote_id)

    def _quotable(self, thread: Thread) -> str | None:
        """The post's id on this server, if it can be quoted with no wait for its author's approval."""
        try:
            status = self._status_at(thread.quote_url)
        except (Refused, NeedsUser):
            # A token may be good for posting and not for searching.
            return None
        except TryLater as error:
            if error.reason != Reason.OUTAGE or thread.tries < _TRIES_FOR_A_QUOTE:
                raise
            return None
        is_open = status and status.visibility in ("public", "unlisted")
        return status.id if status and is_open and status.quote_approval.current_user == "automatic" else None

    def _was_discarded(self, status: Status, plan: Plan) -> bool:
        """Mastodon answers as usual to a reply or a mention that it takes for spam, and does not save it."""
        with suppress(ServiceError):
            if self._instance.is_mastodon and (plan.approved.reply_url or status.mentions):
                return self._client.status(status.id) is None
        return False


def limits_of(instance: Instance, me: Account) -> dict[str, Any]:
    return instance.model_dump() | me.source.model_dump() | {"url": web_link(me.url)}


def _carried_on(earlier: Attempt | None, approved: Approved) -> Plan | None:
    """The plan of an earlier attempt that may have arrived, so that its key and its anchor cover this one too."""
    if not earlier or earlier.outcome == Attempt.Outcome.SENT:
        return None
    plan = Plan.model_validate(earlier.plan)
    is_users_word = earlier.outcome == Attempt.Outcome.WRITTEN_OFF or earlier.may_resend
    plan.key.doubts += is_users_word or earlier.looks > 0
    if plan.approved != approved or not plan.key.doubts:
        return None
    if is_users_word and (not plan.key.is_fresh or earlier.error.endswith(_REPEAT_REFUSED)):
        plan.key = Key()
    return plan


def _posted(status: Status) -> Posted:
    return Posted(status.id, web_link(status.url) or web_link(status.uri))
